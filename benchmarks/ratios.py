"""Density ratios beside densratio and CVXPY. Usage: ratios.py DATA_FOLDER [CASE...]

The densratio rows time a whole fit and the ratios, our search and calibration included. The CVXPY
rows time both solvers on the same arrays, at the settings that our search chose.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cvxpy as cp
import numpy as np
from densratio import densratio

import hullwatch as hw
from hullwatch.detectors.ratio.bumps import heights
from hullwatch.numerics.kernels import squared_distances
from hullwatch.numerics.least_squares_ratio import moments
from hullwatch.numerics.mean_matching import MeanMatching
from hullwatch.numerics.mixing_weights import mixing_weights
from hullwatch.numerics.nonnegative_qp import nonnegative_qp
from hullwatch.numerics.optimum import Optimum

DRAWS = 3

Program = tuple[Callable[[], Optimum], Callable[[], cp.Problem]]


def timed(work: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The least time of a few runs, of which the first loads compiled code."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def report(name: str, ours: float, theirs: float, quality: str) -> None:
    times = f"{1e3 * ours:7.3f} ms {1e3 * theirs:7.1f} ms"
    print(f"{name:28} {times} {theirs / ours:6.0f}x  {quality}", flush=True)


def known_ratio(kind: str, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Two Gaussian samples, and the true ratio at the second's rows."""
    top, bottom = np.random.default_rng(seed).normal(size=(2, 5000, 1 if kind == "spread" else 5))
    if kind == "spread":
        return top, 2 * bottom, 2 * np.exp(-1.5 * bottom[:, 0] ** 2)
    top[:, 0] += 0.5
    return top, bottom, np.exp(0.5 * bottom[:, 0] - 0.125)


def against_densratio(model: Any, alpha: float, folder: Path) -> None:
    def ours(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        return model.fit(top, unlabeled=bottom).ratio(bottom)

    def theirs(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
        np.random.seed(0)  # noqa: NPY002  (it draws its centres from the global state)
        return densratio(top, bottom, alpha=alpha, verbose=False).compute_density_ratio(bottom)

    for kind in ("spread", "shift"):
        times, errors = np.zeros((2, 2))
        for seed in range(DRAWS):
            top, bottom, ratio = known_ratio(kind, seed)
            runs = timed(partial(ours, top, bottom), 3), timed(partial(theirs, top, bottom))
            truth = ratio / (alpha * ratio + 1 - alpha)
            times += [seconds / DRAWS for seconds, _ in runs]
            errors += [np.sqrt(np.mean((found - truth) ** 2)) / DRAWS for _, found in runs]
        quality = "RMS error {:.3f} against {:.3f}".format(*errors)
        report(f"{type(model).__name__}, {kind}", *times, quality)


def kmm(top: np.ndarray, bottom: np.ndarray, model: Any) -> Program:
    n = len(bottom)
    K = heights(squared_distances(bottom, bottom), model.bandwidth_)
    target = n * heights(squared_distances(bottom, top), model.bandwidth_).mean(axis=1)
    ridge, slack = n * model.penalty_, 1 - n**-0.5

    def problem() -> cp.Problem:
        x = cp.Variable(n)
        cost = cp.quad_form(x, cp.psd_wrap(K + ridge * np.eye(n))) / 2 - target @ x
        limits = [x >= 0, x <= model.max_ratio, cp.abs(cp.sum(x) / n - 1) <= slack]
        return cp.Problem(cp.Minimize(cost), limits)

    program = MeanMatching(K, target, ridge, model.max_ratio, slack)
    return partial(program.solve, model.tol, model.max_iter), problem


def kliep(top: np.ndarray, bottom: np.ndarray, model: Any) -> Program:
    on_top, on_bottom = features(top, bottom, model)
    likelihoods = on_top / (on_bottom.mean(axis=0) + model.penalty_)

    def problem() -> cp.Problem:
        x = cp.Variable(likelihoods.shape[1], nonneg=True)
        return cp.Problem(cp.Minimize(-cp.mean(cp.log(likelihoods @ x))), [cp.sum(x) == 1])

    return partial(mixing_weights, likelihoods, model.tol, model.max_iter), problem


def lsif(top: np.ndarray, bottom: np.ndarray, model: Any) -> Program:
    H, h = moments(*features(top, bottom, model))
    h = h - model.penalty_

    def problem() -> cp.Problem:
        x = cp.Variable(len(h), nonneg=True)
        quadratic = cp.quad_form(x, cp.psd_wrap(H + model.ridge * np.eye(len(h))))
        return cp.Problem(cp.Minimize(quadratic / 2 - h @ x))

    return partial(nonnegative_qp, H, h, model.ridge), problem


def features(top: np.ndarray, bottom: np.ndarray, model: Any) -> list[np.ndarray]:
    return [heights(model.bumps_.squares(X, False), model.bandwidth_) for X in (top, bottom)]


def against_cvxpy(method: Any, program: Callable[..., Program], folder: Path) -> None:
    """1,000 normal rows against 1,000 others, anomalies among them."""
    for table in ("annthyroid", "landsat"):
        with np.load(folder / "adbench" / f"{table}.npz") as file:
            order = np.random.default_rng(0).permutation(len(file["y"]))
            X, y = file["X"][order].astype(float), file["y"][order]
        X = (X - X.mean(axis=0)) / X.std(axis=0)
        top, bottom = X[1000:][y[1000:] == 0][:1000], X[:1000]
        whole, model = timed(partial(method(scale=False).fit, top, unlabeled=bottom), 2)
        solve, problem = program(top, bottom, model)
        ours, optimum = timed(solve, 5)
        theirs, value = timed(
            lambda problem=problem: problem().solve(), 1 if method is hw.KMM else 2
        )
        excess = (optimum.objective - value) / abs(value)
        quality = f"objective {excess:+.0e} of CVXPY's; the whole fit takes {whole:.3f} s"
        report(f"{method.__name__}, {table}", ours, theirs, quality)


CASES = {
    "ulsif": partial(against_densratio, hw.ULSIF(), 0.0),
    "rulsif": partial(against_densratio, hw.RuLSIF(alpha=0.1), 0.1),
    "kmm": partial(against_cvxpy, hw.KMM, kmm),
    "kliep": partial(against_cvxpy, hw.KLIEP, kliep),
    "lsif": partial(against_cvxpy, hw.LSIF, lsif),
}

if __name__ == "__main__":
    print(f"{'':28} {'ours':>10} {'peer':>10} {'ratio':>7}")
    for case in sys.argv[2:] or CASES:
        CASES[case](Path(sys.argv[1]))
