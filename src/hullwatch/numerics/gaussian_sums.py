"""Signed, weighted sums of Gaussian kernels, at the speed of a float32 matrix product.

Unlike the sums of `pairwise`, these need no index, so they suit points that change at every call.
"""

import math

import numpy as np

from hullwatch.numerics.jit import jit
from hullwatch.numerics.threads import chunks, thread_map

_ROWS, _COLUMNS = 32, 256  # of a tile, which stays in the first cache
_PAIRS_PER_TASK = 2**22
_FLOAT32_NORM = 48.0  # of a query; beyond it, float32 exponents would be off by over 1e-5
_FARTHEST = 1e15  # coordinates are clamped here, so that their squares fit float32


def gaussian_sums(
    queries: np.ndarray, points: np.ndarray, weights: np.ndarray, gamma: float
) -> np.ndarray:
    """For each query x, the sum over points y of weight * exp(-gamma |x - y|^2).

    Terms are good to about 1e-6 for queries within 1e4 bandwidths of the origin, so centre both
    sets first. A query's sum does not depend on the other queries.

    >>> points, weights = np.array([[0.0], [1.0]]), np.array([2.0, -1.0])
    >>> gaussian_sums(np.zeros((1, 1)), points, weights, gamma=1.0).round(5)
    array([1.63212])
    """
    unit = math.sqrt(gamma / math.log(2))  # in these units, the kernel is 2^-|x - y|^2
    double = _factors(np.ascontiguousarray(points), unit)
    single = double.astype(np.float32)
    padded = np.zeros((len(double), _COLUMNS), np.float32)
    padded.flat[: len(weights)] = weights
    queries, sums = np.ascontiguousarray(queries), np.empty(len(queries))

    def work(part: slice) -> None:
        block = queries[part]
        near = np.einsum("ij,ij->i", block, block) < _FLOAT32_NORM / unit**2
        _add_up(block, np.flatnonzero(near), unit, single, padded, sums[part])
        _add_up(block, np.flatnonzero(~near), unit, double, padded, sums[part])

    thread_map(work, chunks(len(queries), _ROWS * (_PAIRS_PER_TASK // _ROWS // padded.size + 4)))
    return sums


@jit
def _factors(points: np.ndarray, unit: float) -> np.ndarray:
    """(tiles, d + 2, columns): 2 y, -|y|^2 and -1, whose product with x, 1, |x|^2 is -|x - y|^2."""
    n, d = points.shape
    factors = np.zeros((max(n - 1, 0) // _COLUMNS + 1, d + 2, _COLUMNS))
    for i in range(n):
        tile, at = i // _COLUMNS, i % _COLUMNS
        for j in range(d):
            y = min(max(unit * points[i, j], -_FARTHEST), _FARTHEST)
            factors[tile, j, at] = 2 * y
            factors[tile, d, at] -= y * y
        factors[tile, d + 1, at] = -1
    return factors


@jit
def _add_up(
    queries: np.ndarray,
    rows: np.ndarray,
    unit: float,
    factors: np.ndarray,
    weights: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Write the sums of these `rows`. Products always have one shape, so that they round alike."""
    d = queries.shape[1]
    block = np.ones((_ROWS, d + 2), factors.dtype)
    powers = np.empty((_ROWS, _COLUMNS), factors.dtype)
    for start in range(0, len(rows), _ROWS):
        size = min(_ROWS, len(rows) - start)
        for row in range(size):
            i, norm = rows[start + row], 0.0
            for j in range(d):
                x = unit * queries[i, j]
                block[row, j] = x
                norm += x * x
            block[row, d + 1], sums[i] = norm, 0.0
        for tile in range(len(factors)):
            np.dot(block, factors[tile], powers)
            for row in range(size):
                total = np.float32(0)
                for at in range(_COLUMNS):
                    total += weights[tile, at] * _two_to_the(np.float32(powers[row, at]))
                sums[rows[start + row]] += total


@jit
def _two_to_the(power: np.float32) -> np.float32:
    """To 2e-7, in steps that vectorise; floored, as denormals are slow."""
    f32 = np.float32
    power = power if power > f32(-70) else f32(-70)
    whole = np.rint(power)
    x = power - whole
    series = f32(5.5507133e-2) + x * (f32(9.6755413e-3) + x * f32(1.3276472e-3))
    series = f32(1.0000001) + x * (f32(0.69314697) + x * (f32(0.24022120) + x * series))
    return np.int32(f32(series).view(np.int32) + (np.int32(whole) << 23)).view(f32)
