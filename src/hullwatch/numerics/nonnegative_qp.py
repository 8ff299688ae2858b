"""Small dense quadratic programs over the non-negative orthant."""

import numpy as np

from hullwatch.numerics.jit import jit
from hullwatch.numerics.optimum import Optimum


def nonnegative_qp(H: np.ndarray, h: np.ndarray, ridge: float, max_iter: int = 10_000) -> Optimum:
    """Minimise x'(H + ridge I)x / 2 - h'x over x >= 0, for semidefinite H and a ridge above 0.

    Lawson and Hanson's active set: it ends at the exact optimum, after about as many steps as
    the solution has nonzeros.

    >>> nonnegative_qp(np.eye(2), np.array([4.0, -1.0]), ridge=1.0).x.round(9)
    array([2., 0.])
    """
    if H.shape != (len(h), len(h)):
        raise ValueError("H must be square, with a row for each entry of h")
    H, h = np.ascontiguousarray(H, float), np.ascontiguousarray(h, float)
    return Optimum(*_active_set(H, h, float(ridge), max_iter))


@jit
def _active_set(
    H: np.ndarray, h: np.ndarray, ridge: float, max_iter: int
) -> tuple[np.ndarray, float, float, int, bool]:
    b = len(h)
    x, target, descent = np.zeros(b), np.empty(b), h.copy()
    free, factor = np.empty(b, np.int64), np.empty((b, b))
    size, n_iter, tolerance = 0, 0, 0.0
    for j in range(b):
        tolerance = max(tolerance, 1e-11 * h[j])
    while True:
        entering, steepest = -1, tolerance
        for j in range(b):
            if x[j] == 0 and descent[j] > steepest:
                entering, steepest = j, descent[j]
        if entering < 0 or n_iter == max_iter:
            break
        n_iter += 1
        free[size], factored = entering, size
        size += 1
        while True:
            _solve_free(H, h, ridge, free, factored, size, factor, target)
            step, blocking = 1.0, -1
            for i in range(size):
                if target[i] < 0 and x[free[i]] < step * (x[free[i]] - target[i]):
                    step, blocking = x[free[i]] / (x[free[i]] - target[i]), i
            kept, factored = 0, size
            for i in range(size):
                j = free[i]
                x[j] = 0.0 if i == blocking else max(x[j] + step * (target[i] - x[j]), 0.0)
                if x[j] > 0:
                    free[kept] = j
                    kept += 1
                else:  # rows of the factor above this one stay valid
                    factored = min(factored, i)
            if kept == size:
                break
            size = kept
        for j in range(b):
            descent[j] = h[j] - ridge * x[j]
        for i in range(size):
            row, weight = H[free[i]], x[free[i]]
            for j in range(b):
                descent[j] -= weight * row[j]
    objective, gap = 0.0, 0.0
    for j in range(b):
        objective -= x[j] * (h[j] + descent[j]) / 2
        move = max(descent[j] / ridge, -x[j])  # the best that the ridge's curvature allows
        gap += move * (descent[j] - ridge * move / 2)
    return x, objective, gap, n_iter, entering < 0


@jit
def _solve_free(
    H: np.ndarray,
    h: np.ndarray,
    ridge: float,
    free: np.ndarray,
    factored: int,
    size: int,
    factor: np.ndarray,
    target: np.ndarray,
) -> None:
    """Extend the Cholesky factor of the free block from row `factored`, and solve with it."""
    for i in range(factored, size):
        for j in range(i + 1):
            rest = H[free[i], free[j]]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = rest / factor[j, j] if j < i else np.sqrt(max(rest + ridge, ridge))
    for i in range(size):
        rest = h[free[i]]
        for k in range(i):
            rest -= factor[i, k] * target[k]
        target[i] = rest / factor[i, i]
    for i in range(size - 1, -1, -1):
        target[i] /= factor[i, i]
        solved = target[i]
        for k in range(i):
            target[k] -= factor[i, k] * solved
