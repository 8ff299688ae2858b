"""The gauge of a convex hull in any dimension, by a simplex method made for many small programs.

    minimise sum(beta)  subject to  beta >= 0,  sum_i beta_i (v_i - c) = x - c

The dual solution is the normal of the facet through which the ray from c to x leaves the hull.
Pivots price only a small pool of points; a pass over all of them refills it, or proves optimality.
The points should be whitened, as the tolerances are absolute.
"""

import numpy as np

from hullwatch.numerics.jit import jit

_ARTIFICIAL_COST = 1e7  # of the axes that form the first basis
_TOLERANCE = 1e-9
_NUDGE = 1e-10  # moves the ray off the ridges between facets, where pivots could cycle


@jit
def solve_gauges(
    points: np.ndarray, targets: np.ndarray, centres: np.ndarray, skips: np.ndarray, max_iter: int
) -> np.ndarray:
    """For each target: its gauge, the relative KKT residual, and the number of pivots.

    Target i is judged about `centres[i]`, in the hull of all points but number `skips[i]`.
    """
    n, d = points.shape
    columns = points.T.copy()
    group = max(1, n // (2 * d + 8))  # each run of this many points offers the pool its best
    pool, heights = np.empty((d, n)), np.empty(n)
    results = np.zeros((len(targets), 3))
    for i in range(len(targets)):
        ray = targets[i] - centres[i]
        length = np.abs(ray).max()
        if length > 0:
            results[i, 0], results[i, 1], results[i, 2] = _solve(
                columns, ray / length, centres[i], skips[i], max_iter, group, pool, heights
            )
            results[i, 0] *= length
    return results


@jit
def _solve(
    columns: np.ndarray,
    ray: np.ndarray,
    centre: np.ndarray,
    skip: int,
    max_iter: int,
    group: int,
    pool: np.ndarray,
    heights: np.ndarray,
) -> tuple[float, float, float]:
    d, n = columns.shape
    basis, inverse = np.zeros((d, d)), np.zeros((d, d))  # `basis` has a point in each row
    weights, normal, step = np.empty(d), np.empty(d), np.empty(d)
    costs, pooled = np.full(d, _ARTIFICIAL_COST), np.zeros(n, np.bool_)
    for j in range(d):
        basis[j, j] = inverse[j, j] = 1.0 if ray[j] >= 0 else -1.0
        weights[j] = abs(ray[j]) + _NUDGE * (2 + np.sin(j + 1.0))
    size = pivots = 0
    while True:
        _combine(normal, costs, inverse, d)
        limit = 1 + _TOLERANCE * np.sqrt(_dot(normal, normal))
        _combine(heights, normal, pool, size)
        entering = _highest(heights, 0, size)
        if size and heights[entering] > limit and pivots < max_iter:
            leaving = _pivot(inverse, weights, pool[:, entering].copy(), step)
            costs[leaving], pivots = 1.0, pivots + 1
            for j in range(d):
                basis[leaving, j] = pool[j, entering]
            continue

        _combine(heights, normal, columns, n)
        level, size_before, top = _dot(normal, centre), size, 1.0
        if skip >= 0:
            heights[skip] = -np.inf
        for first in range(0, n, group):
            best = _highest(heights, first, min(first + group, n))
            top = max(top, heights[best] - level)
            if heights[best] - level > limit and not pooled[best]:
                for j in range(d):
                    pool[j, size] = columns[j, best] - centre[j]
                pooled[best], size = True, size + 1
        if size == size_before or pivots >= max_iter:
            break

    _combine(step, weights, basis, d)
    residual = max((top - 1) / (limit - 1) * _TOLERANCE, np.abs(step - ray).max())
    if pivots >= max_iter:
        residual = max(residual, 1 - 1 / top)
    return _dot(normal, ray), residual, float(pivots)


@jit
def _pivot(inverse: np.ndarray, weights: np.ndarray, point: np.ndarray, step: np.ndarray) -> int:
    """Bring `point` into the basis, and return the place that it takes."""
    d, largest = len(point), 0.0
    for j in range(d):
        step[j] = _dot(inverse[j], point)
        largest = max(largest, step[j])
    leaving, amount = 0, np.inf
    for j in range(d):
        if step[j] > _TOLERANCE * largest and weights[j] < amount * step[j]:
            leaving, amount = j, weights[j] / step[j]
    row = inverse[leaving] / step[leaving]
    for j in range(d):
        weights[j] = max(weights[j] - amount * step[j], 0.0)
        for k in range(d):
            inverse[j, k] -= step[j] * row[k]
    for k in range(d):
        inverse[leaving, k] = row[k]
    weights[leaving] = amount
    return leaving


@jit
def _combine(out: np.ndarray, factors: np.ndarray, rows: np.ndarray, size: int) -> None:
    """`out[:size] = factors @ rows[:, :size]`, two rows at a time."""
    odd = len(factors) % 2
    factor = factors[0] * odd
    for i in range(size):
        out[i] = factor * rows[0, i]
    for j in range(odd, len(factors), 2):
        a, b, first, second = factors[j], factors[j + 1], rows[j], rows[j + 1]
        for i in range(size):
            out[i] += a * first[i] + b * second[i]


@jit
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for k in range(len(a)):
        total += a[k] * b[k]
    return total


@jit
def _highest(values: np.ndarray, start: int, stop: int) -> int:
    best, top = start, -np.inf
    for i, value in enumerate(values[start:stop]):
        if value > top:
            best, top = start + i, value
    return best
