"""The nearest point of a convex hull, as weights on its vertices, by Wolfe's active-set method."""

import numpy as np

from hullwatch.numerics.jit import jit
from hullwatch.numerics.threads import map_rows

_ROUNDING = 1e-13  # of an inner product, relative to the squared lengths that went into it


def hull_weights(X: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """For each row, the weights of the mixture of `vertices` that lies nearest to it.

    >>> hull_weights(np.array([[1.0, 5.0], [9.0, 0.0]]), np.array([[0.0, 0.0], [4.0, 0.0]]))
    array([[0.75, 0.25],
           [0.  , 1.  ]])
    """
    centre = vertices.mean(axis=0)
    corners = vertices - centre
    gram = corners @ corners.T

    def solve(rows: np.ndarray) -> np.ndarray:
        weights = np.zeros((len(rows), len(corners)))
        minimise_on_simplex(gram, (rows - centre) @ corners.T, weights)
        return weights

    return map_rows(solve, X)


def hull_residuals(X: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """Each row less the nearest point of the hull of `vertices`."""
    return X - hull_weights(X, vertices) @ vertices


@jit
def minimise_on_simplex(gram: np.ndarray, cross: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row c of `cross`, the least a' gram a - 2 c'a over a >= 0 with sum 1.

    With the inner products of vertices and points, that is a point's squared distance from the
    hull, less its squared length. Each row of `weights` is a start (or zeros), and receives a.
    """
    n, k = cross.shape
    values, face = np.empty(n), np.empty(k, np.uint64)
    factor, best, slope = np.empty((k, k)), np.empty(k), np.empty(k)
    for i in range(n):
        size = 0
        for a in range(k):
            face[size] = a
            size += weights[i, a] > 0
        if size == 0:
            nearest = 0
            for a in range(k):
                if gram[a, a] - 2 * cross[i, a] < gram[nearest, nearest] - 2 * cross[i, nearest]:
                    nearest = a
            face[0], weights[i, nearest], size = nearest, 1.0, 1
        values[i] = np.inf
        while True:
            _minimise_on_plane(gram, cross, i, face, size, factor, best)
            before, size = size, _advance(weights, i, face, size, best)
            if size < before:
                continue
            for b in range(k):
                slope[b] = -cross[i, b]
            for a in range(size):
                for b in range(k):
                    slope[b] += weights[i, face[a]] * gram[face[a], b]
            level = linear = 0.0
            for a in range(size):
                level += weights[i, face[a]] * slope[face[a]]
                linear += weights[i, face[a]] * cross[i, face[a]]
                slope[face[a]] = np.inf
            entering, steepest = 0, np.inf
            for b in range(k):
                if slope[b] < steepest:
                    entering, steepest = b, slope[b]
            # Every pass must gain, so that rounding cannot make the faces cycle.
            previous, values[i] = values[i], level - linear
            slack = _ROUNDING * (gram[entering, entering] + abs(linear))
            if not (steepest < level - slack and values[i] < previous):
                break
            face[size] = entering
            size += 1
    return values


@jit
def _minimise_on_plane(
    gram: np.ndarray,
    cross: np.ndarray,
    i: int,
    face: np.ndarray,
    size: int,
    factor: np.ndarray,
    best: np.ndarray,
) -> None:
    """The `best` weights of any sign on a face, by L D L' of the edges from its first vertex.

    A vertex in the plane of those before it gets no weight, which is all that degeneracy needs.
    `factor` holds L below its diagonal, 1 / D on it, and D L' above it.
    """
    origin = face[0]
    for a in range(1, size):
        offset = gram[origin, origin] - gram[face[a], origin]
        pivot = gram[face[a], face[a]] - gram[face[a], origin] + offset
        target = cross[i, face[a]] - cross[i, origin] + offset
        for b in range(1, a):
            entry = gram[face[a], face[b]] - gram[origin, face[b]] + offset
            for c in range(1, b):
                entry -= factor[c, a] * factor[b, c]
            factor[b, a], factor[a, b] = entry, entry * factor[b, b]
            pivot -= entry * factor[a, b]
            target -= factor[a, b] * best[b]
        noise = _ROUNDING * (gram[face[a], face[a]] + gram[origin, origin])
        factor[a, a], best[a] = 1 / pivot if pivot > noise else 0.0, target
    best[0] = 1.0
    for a in range(size - 1, 0, -1):
        weight = best[a] * factor[a, a]
        for b in range(a + 1, size):
            weight -= factor[b, a] * best[b]
        best[a] = weight
        best[0] -= weight


@jit
def _advance(weights: np.ndarray, i: int, face: np.ndarray, size: int, best: np.ndarray) -> int:
    """Move row `i` toward `best` until a weight reaches zero. Returns the face's new size."""
    step, blocking = 1.0, -1
    for a in range(size):
        weight = weights[i, face[a]]
        if best[a] < 0 and weight <= step * (weight - best[a]):
            step, blocking = weight / (weight - best[a]), a
    kept = 0
    for a in range(size):
        weight = (1 - step) * weights[i, face[a]] + step * best[a]
        stays = weight > 0 and a != blocking
        weights[i, face[a]] = weight if stays else 0.0
        face[kept] = face[a]
        kept += stays
    return kept


@jit
def minima_after_swap(
    gram: np.ndarray,
    cross: np.ndarray,
    weights: np.ndarray,
    leaving: int,
    with_vertices: np.ndarray,
    with_points: np.ndarray,
) -> np.ndarray:
    """`minimise_on_simplex` with vertex `leaving` replaced by each candidate in turn, a row each.

    A candidate is given by its inner products `with_vertices`, among which it has taken its
    place, and `with_points`. The present `weights` are the start.
    """
    values = np.empty(with_points.shape)
    gram, cross = gram.copy(), cross.copy()
    for candidate in range(len(values)):
        for a in range(len(gram)):
            gram[a, leaving] = gram[leaving, a] = with_vertices[candidate, a]
        for i in range(len(cross)):
            cross[i, leaving] = with_points[candidate, i]
        minima = minimise_on_simplex(gram, cross, weights.copy())
        for i in range(len(cross)):
            values[candidate, i] = minima[i]
    return values
