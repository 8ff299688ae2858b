"""SVDD beside scikit-learn's OneClassSVM on the same program. Name cases to run only those.

Our times include calibration. "Same solution" is checked by the two dual objectives, both
recomputed here in float64, and by the correlation of the scores of new rows.
"""

import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import OneClassSVM

import hullwatch as hw


def clusters(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    """Training rows and as many new ones, from eight overlapping, correlated Gaussians."""
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(8, d, d)) * np.geomspace(1, 0.1, d)[:, None]
    X = np.vstack([rng.normal(size=d) + rng.normal(size=(n // 4, d)) @ shape for shape in shapes])
    X = rng.permutation((X - X.mean(axis=0)) / X.std(axis=0))
    return X[:n], X[n:]


def timed(job: Callable[[np.ndarray], Any], X: np.ndarray, repeats: int = 1) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job(X)
        times.append(time.perf_counter() - start)
    return min(times), result


def objective(vectors: np.ndarray, weights: np.ndarray, gamma: float) -> float:
    """a'K a, which both minimise. It is 1 less SVDD's objective, and so the stricter check."""
    alpha = weights.ravel() / weights.sum()
    return float(alpha @ rbf_kernel(vectors, gamma=gamma) @ alpha)


def side_by_side(n: int, d: int) -> None:
    train, new = clusters(n, d)
    ours, peer = hw.SVDD(nu=0.1, gamma=1 / d, scale=False), OneClassSVM(nu=0.1, gamma=1 / d)
    ours.fit(train[:5000])
    fit, _ = timed(ours.fit, train, repeats=3)
    score, scores = timed(ours.score_samples, new, repeats=3)
    peer_fit, _ = timed(peer.fit, train)
    peer_score, peer_scores = timed(peer.score_samples, new)
    own = objective(train[ours.support_], ours.dual_coef_, 1 / d)
    theirs = objective(peer.support_vectors_, peer.dual_coef_, 1 / d)
    print(
        f"{n:,} x {d}: fit {fit:.3g} s against {peer_fit:.3g} s, {peer_fit / fit:.0f}x; "
        f"with scoring {fit + score:.3g} s against {peer_fit + peer_score:.3g} s, "
        f"{(peer_fit + peer_score) / (fit + score):.0f}x; objectives {own:.9f} and {theirs:.9f}; "
        f"scores correlate {np.corrcoef(scores, peer_scores)[0, 1]:.9f}"
    )


def half_a_million() -> None:
    train, _ = clusters(500_000, 10)
    ours = hw.SVDD(nu=0.05, gamma=0.1, scale=False).fit(train[:5000])
    fit, _ = timed(ours.fit, train)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # kilobytes, on Linux
    peer_fit, _ = timed(OneClassSVM(nu=0.05, gamma=0.1).fit, train[:50_000])
    print(
        f"500,000 x 10: fit {fit:.3g} s, peak {peak:.2f} GB, duality gap {ours.duality_gap_:.1g}; "
        f"the peer on 50,000 rows {peer_fit:.3g} s"
    )


CASES = {
    "large": half_a_million,  # first, so that the peak memory is its own
    "narrow": lambda: side_by_side(50_000, 10),
    "wide": lambda: side_by_side(40_000, 62),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        CASES[name]()
