"""From a detector's kernel parameters and its rows to a kernel space."""

import numpy as np

from hullwatch.core import settings
from hullwatch.numerics.kernel_space import KINDS, KernelSpace
from hullwatch.numerics.kernels import gaussian_kernel, squared_distances

_ALIASES = {"rbf": "gaussian", "poly": "polynomial"}
_SAMPLE = 2048  # rows that are enough to measure the spread
_FLOAT64_UP_TO = 1500  # rows
_WILD = 1e4  # times the squared distance from the middle that holds 98% of the rows
_NARROWEST = 8.0  # gamma times the total variance
_COMPANY = 0.01  # the mean kernel value between a typical row and the others


def kernel_space(
    X: np.ndarray, kernel: str, gamma: float | str, degree: int, coef0: float
) -> KernelSpace:
    settings.choice("kernel", kernel, [*KINDS, *_ALIASES])
    kind, zero = _ALIASES.get(kernel, kernel), np.zeros(X.shape[1])
    if kind == "precomputed":
        return KernelSpace(kind, zero)
    sample = X[:: len(X) // _SAMPLE + 1]
    middle = np.median(sample, axis=0)
    if kind == "linear":
        return KernelSpace(kind, middle)
    spread = total_variance(sample)
    if not isinstance(gamma, str):
        gamma = settings.positive("gamma", gamma)
    elif settings.choice("gamma", gamma, ["auto", "scale"]) == "scale":
        gamma = 1 / (X.shape[1] * float(X.var()) or 1.0)
    else:
        gamma = _automatic_gamma(sample, spread) if kind == "gaussian" else 1 / spread
    if kind == "polynomial":
        degree = settings.count("degree", degree)
        return KernelSpace(kind, zero, gamma, degree, settings.positive("coef0", coef0, True))
    # Under a very wide kernel all values are nearly 1, and float32 would blur their differences.
    return KernelSpace(kind, middle, gamma, exact=len(X) <= _FLOAT64_UP_TO or gamma * spread < 0.02)


def _automatic_gamma(sample: np.ndarray, spread: float) -> float:
    """The narrowest kernel, up to a limit, under which a typical row still has company.

    Narrow kernels rank best, until each row sees only itself and becomes a support vector. In a few
    columns the limit is lower, as the scores inside the ball would flatten into a plateau.
    """
    rows = sample[:: len(sample) // 256 + 1]
    squares = squared_distances(rows, rows)
    np.fill_diagonal(squares, np.inf)
    for gamma in np.geomspace(min(_NARROWEST, sample.shape[1]), 1, 10) / spread:
        if np.median(gaussian_kernel(squares, gamma).mean(axis=1)) >= _COMPANY:
            break
    return float(gamma)


def total_variance(X: np.ndarray) -> float:
    """The sum of the columns' variances, without the wild rows; 1 if the rows are all alike."""
    squares = np.square(X - np.median(X, axis=0)).sum(axis=1)
    reach = _WILD * np.quantile(squares, 0.98, method="lower") or np.inf
    return float(X[squares <= reach].var(axis=0).sum()) if squares.any() else 1.0
