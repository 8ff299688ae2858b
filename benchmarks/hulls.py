"""APE beside a loop over SciPy's hulls, and ConvexHull beside a loop over HiGHS.

APE's time is fit plus score, calibration included; the loop does no calibration. Both use all
cores. Name row counts to run only those.
"""

import os
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.optimize import linprog
from scipy.spatial import ConvexHull
from threadpoolctl import threadpool_limits

import hullwatch as hw

SIZES = [(2_000, 10), (20_000, 10), (40_000, 62), (100_000, 10), (500_000, 10)]


def scipy_loop(train: np.ndarray, new: np.ndarray, planes: np.ndarray, threads: int) -> np.ndarray:
    mean, spread = train.mean(axis=0), train.std(axis=0)
    train, new = (train - mean) / spread, (new - mean) / spread

    def gauge(plane: np.ndarray) -> np.ndarray:
        facets = ConvexHull(train @ plane.T).equations
        return (facets[:, :2] / -facets[:, 2:] @ (plane @ new.T)).max(axis=0)

    highest = np.zeros(len(new))
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for gauges in pool.map(gauge, planes.reshape(-1, 2, train.shape[1])):
            np.maximum(highest, gauges, out=highest)
    return highest


def highs_loop(train: np.ndarray, new: np.ndarray) -> np.ndarray:
    mean, costs = train.mean(axis=0), np.ones(len(train))
    return np.array([linprog(costs, A_eq=(train - mean).T, b_eq=row - mean).fun for row in new])


def best_time(work: Callable[[], np.ndarray], repeats: int) -> tuple[float, np.ndarray]:
    times = []
    for _ in range(repeats):
        start, result = time.perf_counter(), work()
        times.append(time.perf_counter() - start)
    return min(times), result


def table(n: int, d: int) -> np.ndarray:
    """Training rows and as many new ones, from a correlated Gaussian."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(2, n, d)) @ rng.normal(size=(d, d))


def compare_ape(n: int, d: int) -> None:
    (train, new), model = table(n, d), hw.APE(n_projections=100)
    ours, scores = best_time(lambda: model.fit(train).anomaly_score(new), 4)
    planes, repeats = model.hulls_.planes, 3 if n <= 20_000 else 1
    serial, expected = best_time(lambda: scipy_loop(train, new, planes, 1), repeats)
    pooled, _ = best_time(lambda: scipy_loop(train, new, planes, os.cpu_count() or 1), repeats)
    print(
        f"APE {n:,} x {d}: {ours:.3f} s; SciPy loop {serial:.2f} s ({serial / ours:.1f}x), "
        f"in a thread pool {pooled:.2f} s ({pooled / ours:.1f}x); "
        f"scores differ by {np.abs(scores / expected - 1).max():.0e}"
    )


def compare_exact(n: int, d: int, n_checked: int = 30) -> None:
    train, new = table(n, d)
    model = hw.ConvexHull(n_jobs=1).fit(train)
    ours, scores = best_time(lambda: model.anomaly_score(new), 2)
    peer, expected = best_time(lambda: highs_loop(train, new[:n_checked]), 1)
    ours, peer = ours / n, peer / n_checked
    print(
        f"ConvexHull {n:,} x {d}, one thread: {1e3 * ours:.3f} ms a row; "
        f"HiGHS {1e3 * peer:.1f} ms ({peer / ours:.0f}x); "
        f"scores differ by {np.abs(scores[:n_checked] / expected - 1).max():.0e}"
    )


if __name__ == "__main__":
    for n, d in SIZES:
        if str(n) in sys.argv[1:] or not sys.argv[1:]:
            compare_ape(n, d)
    compare_exact(2_000, 10)
