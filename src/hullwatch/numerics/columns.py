"""Single passes over the columns of a matrix, where NumPy would need several slow ones."""

import numpy as np

from hullwatch.numerics.jit import jit

LARGEST = 1e100  # standardised values are clamped here, so that their squares stay finite


@jit
def extremes(X: np.ndarray, floor: np.ndarray, ceiling: np.ndarray) -> np.ndarray:
    """Four rows: each column's two smallest and two largest values within its fences."""
    n, d = X.shape
    found = np.empty((4, d))
    for j in range(d):
        found[0, j] = found[1, j] = np.inf
        found[2, j] = found[3, j] = -np.inf
    for i in range(n):
        for j in range(d):
            x = X[i, j]
            if x < found[1, j] and floor[j] <= x <= ceiling[j]:
                found[0, j], found[1, j] = min(x, found[0, j]), max(x, found[0, j])
            if x > found[2, j] and floor[j] <= x <= ceiling[j]:
                found[2, j], found[3, j] = min(x, found[3, j]), max(x, found[3, j])
    return found


@jit
def moments(X: np.ndarray, low: np.ndarray, high: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Four rows: the count, sum and sum of squares of (x - low) / unit in range; the NaN count."""
    n, d = X.shape
    sums = np.zeros((4, d))
    for i in range(n):
        for j in range(d):
            x = X[i, j]
            if low[j] <= x <= high[j]:
                u = (x - low[j]) / unit[j]
                sums[0, j] += 1
                sums[1, j] += u
                sums[2, j] += u * u
            elif x != x:
                sums[3, j] += 1
    return sums


@jit
def standardise(X: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """(X - centre) / scale, clamped, with NaN in place of infinite input."""
    n, d = X.shape
    Z = np.empty((n, d))
    for i in range(n):
        for j in range(d):
            x = X[i, j]
            z = min(max((x - centre[j]) / scale[j], -LARGEST), LARGEST)
            Z[i, j] = z if abs(x) < np.inf else np.nan
    return Z


@jit
def rows_outside(X: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Whether each row has a NaN, or a value outside its column's bounds."""
    n, d = X.shape
    outside = np.empty(n, np.bool_)
    for i in range(n):
        inside = True
        for j in range(d):
            inside &= (low[j] <= X[i, j]) & (X[i, j] <= high[j])
        outside[i] = not inside
    return outside
