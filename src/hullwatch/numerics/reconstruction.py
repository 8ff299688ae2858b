"""How well a point can be written as a weighted mean of its neighbours."""

import numpy as np

from hullwatch.numerics.jit import jit

_STIFFNESS = 0.01  # the penalty on squared weights, relative to the neighbours' squared distances


@jit
def reconstruction_error(
    queries: np.ndarray, points: np.ndarray, rows: np.ndarray, floor: float
) -> np.ndarray:
    """The least sqrt(|x - sum w_i p_i|^2 + ridge |w|^2) over weights w that sum to one.

    The p_i are the `rows` of `points` listed for each query x. With G the Gram matrix of the
    p_i - x plus the ridge, the least value is 1 / (1' G^-1 1). `floor` keeps it above zero.
    """
    (m, k), d = rows.shape, points.shape[1]
    # Queries run along the last axis, so that every loop vectorises across them.
    offsets, gram = np.empty((k, d, m)), np.zeros((k + 1, k, m))
    for i in range(m):
        for a in range(k):
            for j in range(d):
                offsets[a, j, i] = points[rows[i, a], j] - queries[i, j]
    ridge, total = np.full(m, floor * floor), np.zeros(m)
    for a in range(k):
        for b in range(a + 1):
            for j in range(d):
                for i in range(m):
                    gram[a, b, i] += offsets[a, j, i] * offsets[b, j, i]
        for i in range(m):
            ridge[i] += _STIFFNESS * gram[a, a, i]
            gram[k, a, i] = 1.0
    for b in range(k):  # Gaussian elimination, with the vector of ones as a last row
        for i in range(m):
            gram[b, b, i] = 1 / (gram[b, b, i] + ridge[i])
            total[i] += gram[k, b, i] ** 2 * gram[b, b, i]
        for a in range(b + 1, k + 1):
            for c in range(b + 1, min(a + 1, k)):
                for i in range(m):
                    gram[a, c, i] -= gram[a, b, i] * gram[c, b, i] * gram[b, b, i]
    for i in range(m):
        total[i] = total[i] ** -0.5
    return total
