"""Boxplots and smooth bases, for rows that are curves."""

import numpy as np
from scipy.interpolate import BSpline

_MOST_FOR_MEDCOUPLE = 2000  # it compares every pair, so more values are thinned evenly by rank


def outside_boxplots(X: np.ndarray) -> np.ndarray:
    """Which curves pass 1.5 IQR beyond the quartiles at over 80% of points, or 3 IQR at any.

    Points where half of the curves tie are passed over, and at most half are ever marked.
    """
    ordered, ranks = np.sort(X, axis=0), np.array([0.25, 0.75]) * (len(X) - 1)
    below, above = ordered[np.floor(ranks).astype(int)], ordered[np.ceil(ranks).astype(int)]
    low, high = below + (ranks % 1)[:, None] * (above - below)
    beyond = np.maximum(low - X, X - high) / np.where(high > low, high - low, np.inf)
    worst = beyond.max(axis=1)
    marked = (worst > 3) | ((beyond > 1.5).sum(axis=1) > 0.8 * np.count_nonzero(high > low))
    return marked & (worst > np.median(worst)) if marked.mean() > 0.5 else marked


def adjusted_fence(values: np.ndarray) -> float:
    """The upper fence of Hubert and Vandervieren's boxplot, which allows for skew."""
    low, high = np.quantile(values, [0.25, 0.75])
    skew = medcouple(values)
    return float(high + 1.5 * np.exp((3 if skew >= 0 else 4) * skew) * (high - low))


def medcouple(values: np.ndarray) -> float:
    """A robust skewness: the median, over pairs astride the median, of how lopsided they lie.

    >>> medcouple(np.array([1.0, 2.0, 3.0, 7.0, 15.0]))
    0.6
    """
    ranks = np.linspace(0, len(values) - 1, min(len(values), _MOST_FOR_MEDCOUPLE))
    offsets = np.sort(values)[ranks.round().astype(int)] - np.median(values)
    upper, lower = offsets[offsets >= 0, None], offsets[offsets <= 0]
    # Pairs of values that both tie with the median count as -1, 0 and 1, symmetrically.
    tied = np.sign(np.arange(len(upper))[:, None] + np.arange(len(lower)) - (len(lower) - 1.0))
    return float(np.median(np.divide(upper + lower, upper - lower, out=tied, where=upper > lower)))


def spline_basis(n_points: int, n_basis: int) -> np.ndarray:
    """Cubic B-splines on an even grid, made orthonormal so that coefficients keep distances."""
    knots = np.pad(np.linspace(0, 1, n_basis - 2), 3, mode="edge")
    return np.linalg.qr(BSpline.design_matrix(np.linspace(0, 1, n_points), knots, 3).toarray())[0]
