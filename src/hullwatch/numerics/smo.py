"""Sequential minimal optimisation, on a kernel matrix that is held whole."""

import numpy as np

from hullwatch.numerics.jit import jit

MOST_POINTS = 2**12
_PLACE = MOST_POINTS - 1  # the low bits of a key, which hold a point's number
_NO_KEY = -(2**63)


@jit
def minimal_optimisation(
    K: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    alpha: np.ndarray,
    gradient: np.ndarray,
    tolerance: float,
    max_steps: int,
) -> int:
    """Raise a concave quadratic with Hessian -2 K, keeping `alpha` in its bounds and its sum fixed.

    `alpha` and `gradient` are updated in place, and the number of steps is returned. Each step
    moves weight to the point of steepest gradient, from the point that makes the gain greatest
    (the second-order rule of Fan, Chen and Lin). It ends when no gradient of a point that can
    rise exceeds that of a point that can fall by more than `tolerance`.
    """
    n = len(alpha)
    if n > MOST_POINTS:
        raise ValueError("too many points for one kernel matrix")
    diagonal = np.empty(n)
    for k in range(n):
        diagonal[k] = K[k, k]
    flat = tolerance * 1e-6 + 1e-150  # the least curvature, which coinciding points are given
    for step in range(max_steps):
        steepest = _NO_KEY
        for k in range(n):
            key = _key(gradient[k], k)
            steepest = max(steepest, key if alpha[k] < upper[k] else _NO_KEY)
        if steepest == _NO_KEY:
            return step
        i, best = steepest & _PLACE, _NO_KEY
        row, top, own = K[i], gradient[i], diagonal[i]
        violators = 0
        for k in range(n):
            slope, curvature = top - gradient[k], own + diagonal[k] - 2 * row[k]
            key = _key(slope * slope / (curvature if curvature > flat else flat), k)
            can_give = (alpha[k] > lower[k]) & (slope > 0)
            best = max(best, key if can_give else _NO_KEY)
            violators += can_give & (slope > tolerance)
        if not violators:
            return step
        j = best & _PLACE
        other, room, stock = K[j], upper[i] - alpha[i], alpha[j] - lower[j]
        curvature = max(own + diagonal[j] - 2 * row[j], flat)
        moved = min((top - gradient[j]) / (2 * curvature), room, stock)
        alpha[i] = upper[i] if moved == room else alpha[i] + moved
        alpha[j] = lower[j] if moved == stock else alpha[j] - moved
        for k in range(n):
            gradient[k] -= 2 * moved * (row[k] - other[k])
    return max_steps


@jit
def _key(value: float, place: int) -> int:
    """An integer that orders as `value` does and ends in `place`: an argmax that vectorises."""
    bits = np.float64(value).view(np.int64)
    return ((bits ^ ((bits >> 63) & (2**63 - 1))) & ~_PLACE) | place  # type: ignore[return-value]
