"""The compiled loops of the pairwise engine. `pairwise.PointIndex` is their only caller.

One float32 matrix product gives a tile of squared distances from a block of queries to a leaf
of points. Coordinates are taken from the leaf's centre, which keeps rounding small, and the
norms are shrunk by the worst rounding error, which makes each entry a true lower bound. So
float32 only ever rules a point out; what it lets through is measured again in float64.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from hullwatch.numerics.jit import jit

LEAF = 256
KERNELS = ("gaussian", "exponential", "epanechnikov", "linear", "tophat")
_GAUSSIAN, _EXPONENTIAL, _EPANECHNIKOV, _LINEAR, _TOPHAT = range(5)

_STRIP = 32  # entries of a tile's row that are ruled out together
_ABSENT = np.float32(3e38)  # the distance to padding, and from a point to itself
_FARTHEST = 1e15  # coordinates are clamped here, so that their squares fit float32
_UNDERFLOW = 1e-36
_SAFELY_LESS = 1 - 1e-12  # so that float64 rounding never prunes a point on the boundary
_NEGLIGIBLE = 18.0  # terms that together weigh under exp(-18) of a sum are left out
_FLOAT32_EXPONENT = 150.0  # beyond this size, float32 exponents would be off by over 1e-5


class Leaves(NamedTuple):
    points: np.ndarray  # (n, d), leaf after leaf
    rows: np.ndarray  # (n,) each point's row number in the caller's order
    low: np.ndarray  # (d, leaves) box corners
    high: np.ndarray
    centres: np.ndarray  # (leaves, d)
    extents: np.ndarray  # (leaves,) largest squared distance from the centre
    factors: np.ndarray  # (leaves, d + 2, LEAF) float32: -2 y, |y|^2 and 1


class _Tile(NamedTuple):
    """Working memory for one block of queries."""

    queries: np.ndarray  # (m, d)
    columns: np.ndarray  # (d, m)
    own: np.ndarray  # (m,) each query's own place among the points, or -1
    bounds: np.ndarray  # (m,) squared distance beyond which a query has no interest
    gaps: np.ndarray  # (m,) squared distance to the present leaf's box
    active: np.ndarray  # (m,) the query behind each row of the tile
    factors: np.ndarray  # (m, d + 2) float32: x, 1 and |x|^2
    squares: np.ndarray  # (m, LEAF) float32 lower bounds on squared distances


@jit
def _rounding(d: int) -> float:
    """A bound on the product's error, as a share of |x|^2 + |y|^2."""
    return (d + 8) * 2.0**-23


@jit
def describe_leaves(points: np.ndarray) -> tuple[np.ndarray, ...]:
    n, d = points.shape
    count = (n + LEAF - 1) // LEAF
    low, high = np.full((d, count), np.inf), np.full((d, count), -np.inf)
    centres, extents = np.zeros((count, d)), np.zeros(count)
    factors = np.zeros((count, d + 2, LEAF), np.float32)
    for leaf in range(count):
        start = leaf * LEAF
        size = min(LEAF, n - start)
        for i in range(start, start + size):
            for j in range(d):
                low[j, leaf] = min(low[j, leaf], points[i, j])
                high[j, leaf] = max(high[j, leaf], points[i, j])
                centres[leaf, j] += points[i, j] / size
        for i in range(size):
            norm = 0.0
            for j in range(d):
                offset = points[start + i, j] - centres[leaf, j]
                factors[leaf, j, i] = -2 * offset
                norm += offset * offset
            factors[leaf, d, i] = norm * (1 - _rounding(d)) - _UNDERFLOW
            factors[leaf, d + 1, i] = 1
            extents[leaf] = max(extents[leaf], norm)
        for i in range(size, LEAF):
            factors[leaf, d, i] = _ABSENT
    return low, high, centres, extents, factors


def _begin(leaves: Leaves, queries: np.ndarray, own: np.ndarray, bound: float) -> _Tile:
    m, d = queries.shape
    return _Tile(
        np.ascontiguousarray(queries),
        np.ascontiguousarray(queries.T),
        own,
        np.full(m, bound),
        np.empty(m),
        np.empty(m, np.int64),
        np.ones((m, d + 2), np.float32),
        np.empty((m, LEAF), np.float32),
    )


def _route(leaves: Leaves, tile: _Tile) -> tuple[np.ndarray, np.ndarray]:
    """The leaves from near to far, and each leaf's squared distance from the block's box."""
    gaps, remoteness = _leaf_distances(leaves, tile)
    return np.argsort(remoteness), gaps * _SAFELY_LESS


@jit
def _leaf_distances(leaves: Leaves, tile: _Tile) -> tuple[np.ndarray, np.ndarray]:
    d, count = leaves.low.shape
    gaps, remoteness = np.zeros(count), np.zeros(count)
    for j in range(d):
        low, high, mean = np.inf, -np.inf, 0.0
        for x in tile.columns[j]:
            low, high, mean = min(low, x), max(high, x), mean + x / len(tile.queries)
        for leaf in range(count):
            gap = max(leaves.low[j, leaf] - high, low - leaves.high[j, leaf], 0.0)
            gaps[leaf] += gap * gap
            remoteness[leaf] += (leaves.centres[leaf, j] - mean) ** 2
    return gaps, remoteness


@jit
def _fill(leaves: Leaves, leaf: int, tile: _Tile) -> int:
    """Give each query within its bound of `leaf` a row of the tile, and return their count."""
    queries, columns, own, bounds, gaps, active, factors, squares = tile
    m, d = queries.shape
    for i in range(m):
        gaps[i] = 0.0
    for j in range(d):
        low, high = leaves.low[j, leaf], leaves.high[j, leaf]
        for i in range(m):
            gap = max(low - columns[j, i], columns[j, i] - high, 0.0)
            gaps[i] += gap * gap
    count = 0
    for i in range(m):
        active[count] = i
        count += gaps[i] * _SAFELY_LESS <= bounds[i]
    centre = leaves.centres[leaf]
    for row in range(count):
        i, norm = active[row], 0.0
        for j in range(d):
            offset = min(max(queries[i, j] - centre[j], -_FARTHEST), _FARTHEST)
            factors[row, j] = offset
            norm += offset * offset
        factors[row, d + 1] = norm * (1 - _rounding(d))
    if count:
        np.dot(factors[:count], leaves.factors[leaf], squares[:count])
    for row in range(count):
        place = own[active[row]] - leaf * LEAF
        if 0 <= place < LEAF:
            squares[row, place] = _ABSENT
    return count


@jit
def _exact_square(points: np.ndarray, point: int, queries: np.ndarray, query: int) -> float:
    total = 0.0
    for j in range(points.shape[1]):
        total += (points[point, j] - queries[query, j]) ** 2
    return total


@jit
def _largest(values: np.ndarray) -> float:
    largest = -np.inf
    for value in values:
        largest = max(largest, value)
    return largest


@jit
def _float32_bound(bound: float) -> np.float32:
    """`bound` rounded up to float32, yet below the mark of an absent point."""
    return np.float32(min(bound * (1 + 2.0**-22), 1e38))


@jit
def _count_up_to(squares: np.ndarray, row: int, start: int, size: int, bound: np.float32) -> int:
    count = np.int32(0)
    for at in range(np.uint64(start), np.uint64(start + size)):
        count = np.int32(count + (squares[row, at] <= bound))
    return int(count)


@jit
def _excess(leaves: Leaves, leaf: int, tile: _Tile, row: int) -> float:
    """The most by which a true squared distance can exceed its entry in a row of the tile."""
    d = tile.queries.shape[1]
    norms = tile.factors[row, d + 1] + leaves.extents[leaf]
    return 3 * (_rounding(d) * norms + _UNDERFLOW) if norms < _FARTHEST else np.inf


def nearest(
    leaves: Leaves, queries: np.ndarray, own: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Squared distances and row numbers of the k nearest points; ties go to the earlier row."""
    tile = _begin(leaves, queries, own, np.inf)
    heaps, rows = np.full((len(queries), k), np.inf), np.zeros((len(queries), k), np.int64)
    _nearest(leaves, *_route(leaves, tile), tile, heaps, rows)
    order = heaps.argsort(axis=1) + np.arange(0, heaps.size, k)[:, None]
    return heaps.take(order), rows.take(order)


@jit
def _nearest(
    leaves: Leaves,
    route: np.ndarray,
    gaps: np.ndarray,
    tile: _Tile,
    heaps: np.ndarray,
    rows: np.ndarray,
) -> None:
    points, numbers, queries, squares = leaves.points, leaves.rows, tile.queries, tile.squares
    bounds, k, reach = tile.bounds, heaps.shape[1], np.inf
    hits, exact = np.empty(LEAF + 1, np.int64), np.empty(LEAF)
    for leaf in route:
        if gaps[leaf] > reach:
            continue
        for row in range(_fill(leaves, leaf, tile)):
            i = tile.active[row]
            bound = _float32_bound(bounds[i])
            count = _count_up_to(squares, row, 0, LEAF, bound)
            if count == 0:
                continue
            if count > k + 4:
                ceiling = 3 * (tile.factors[row, -1] + leaves.extents[leaf])
                enough = _bisect(squares, row, k, min(bound, _float32_bound(ceiling)))
                bound = min(bound, _float32_bound(enough + _excess(leaves, leaf, tile, row)))
            found = 0
            for start in range(0, LEAF, _STRIP):
                if _count_up_to(squares, row, start, _STRIP, bound):
                    for at in range(np.uint64(start), np.uint64(start + _STRIP)):
                        hits[np.uint64(found)] = at
                        found += squares[row, at] <= bound
            for hit in range(found):
                exact[hit] = _exact_square(points, leaf * LEAF + hits[hit], queries, i)
            for hit in range(found):
                _offer(heaps, rows, i, exact[hit], numbers[leaf * LEAF + hits[hit]])
            # With k copies of itself found, a query has no use for more.
            bounds[i] = heaps[i, 0] if heaps[i, 0] > 0 else -np.inf
        reach = _largest(bounds)


@jit
def _bisect(squares: np.ndarray, row: int, k: int, start: np.float32) -> float:
    """A small value that k entries of the row stay within, or infinity if `start` is none."""
    low, middle, high = np.float32(0), start, np.inf
    for _ in range(16):
        count = _count_up_to(squares, row, 0, LEAF, middle)
        if count >= k:
            high = float(middle)
        else:
            low = middle
        if k <= count <= k + 2 or high == np.inf:
            break
        middle = np.float32((low + high) / 2)
    return high


@jit
def _offer(heaps: np.ndarray, rows: np.ndarray, i: int, square: float, row: int) -> None:
    """Let a point displace the farthest in query i's heap, if it is nearer."""
    if square > heaps[i, 0] or (square == heaps[i, 0] and row > rows[i, 0]):
        return
    at, last = 0, heaps.shape[1] - 1
    while 2 * at < last:
        left = 2 * at + 1
        right = min(left + 1, last)
        child = left + _after(heaps[i, right], rows[i, right], heaps[i, left], rows[i, left])
        if not _after(heaps[i, child], rows[i, child], square, row):
            break
        heaps[i, at], rows[i, at] = heaps[i, child], rows[i, child]
        at = child
    heaps[i, at], rows[i, at] = square, row


@jit
def _after(square: float, row: int, other_square: float, other_row: int) -> bool:
    return (square > other_square) | ((square == other_square) & (row > other_row))


def count_within(leaves: Leaves, queries: np.ndarray, own: np.ndarray, bound: float) -> np.ndarray:
    """The number of points whose squared distance is at most `bound`."""
    tile, counts = _begin(leaves, queries, own, bound), np.zeros(len(queries), np.int64)
    _count_within(leaves, np.flatnonzero(_route(leaves, tile)[1] <= bound), tile, counts)
    return counts


@jit
def _count_within(leaves: Leaves, route: np.ndarray, tile: _Tile, counts: np.ndarray) -> None:
    points, queries, squares = leaves.points, tile.queries, tile.squares
    bound = tile.bounds[0]
    maybe = _float32_bound(bound)
    for leaf in route:
        for row in range(_fill(leaves, leaf, tile)):
            i = tile.active[row]
            surely = _float32_bound(bound * (1 - 2.0**-20) - _excess(leaves, leaf, tile, row))
            count = _count_up_to(squares, row, 0, LEAF, surely)
            if count < _count_up_to(squares, row, 0, LEAF, maybe):
                for at in range(LEAF):
                    if surely < squares[row, at] <= maybe:
                        count += _exact_square(points, leaf * LEAF + at, queries, i) <= bound
            counts[i] += count


def log_kernel_sum(
    leaves: Leaves,
    queries: np.ndarray,
    own: np.ndarray,
    precision: float,
    kernel: int,
    allow_float32: bool,
) -> np.ndarray:
    """Log of the sum of K(u) over the points, where u^2 is `precision` times squared distance."""
    tile = _begin(leaves, queries, own, np.inf if kernel <= _EXPONENTIAL else 1 / precision)
    shifts, sums = np.full(len(queries), np.inf), np.zeros(len(queries))
    route, gaps = _route(leaves, tile)
    _kernel_sum(leaves, route, gaps, tile, precision, kernel, allow_float32, shifts, sums)
    with np.errstate(divide="ignore"):
        return np.log(sums) - shifts


@jit
def _kernel_sum(
    leaves: Leaves,
    route: np.ndarray,
    gaps: np.ndarray,
    tile: _Tile,
    precision: float,
    kernel: int,
    allow_float32: bool,
    shifts: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Each sum is kept as `sums * exp(-shifts)`, shifted by its largest term so far."""
    points, queries, squares, bounds = leaves.points, tile.queries, tile.squares, tile.bounds
    n, d = points.shape
    depth, gamma, reach = _NEGLIGIBLE + math.log(n), precision / 2, np.inf
    for leaf in route:
        if gaps[leaf] > reach:
            continue
        for row in range(_fill(leaves, leaf, tile)):
            i, norm = tile.active[row], tile.factors[row, d + 1]
            shift, total = shifts[i], sums[i]
            size = gamma * (norm + leaves.extents[leaf] + _UNDERFLOW / 2.0**-40)
            if allow_float32 and kernel == _GAUSSIAN and size < _FLOAT32_EXPONENT:
                part, least = _gaussian_terms(squares, row, leaves.factors[leaf, d], norm, d, gamma)
                if least < shift:
                    total, shift = total * math.exp(least - shift), least
                total += part * math.exp(shift - least)
            else:
                bound = _float32_bound(bounds[i])
                for at in range(LEAF):
                    if squares[row, at] <= bound:
                        square = _exact_square(points, leaf * LEAF + at, queries, i)
                        cost = _minus_log_kernel(square * precision, kernel)
                        if cost < shift:
                            total, shift = total * math.exp(cost - shift) + 1, cost
                        elif cost < shift + depth:
                            total += math.exp(shift - cost)
            shifts[i], sums[i] = shift, total
            if kernel == _GAUSSIAN:
                bounds[i] = (shift + depth) / gamma / _SAFELY_LESS
            elif kernel == _EXPONENTIAL:
                bounds[i] = (shift + depth) ** 2 / precision / _SAFELY_LESS
        reach = _largest(bounds)


@jit
def _minus_log_kernel(square: float, kernel: int) -> float:
    if kernel == _GAUSSIAN:
        return square / 2
    if kernel == _EXPONENTIAL:
        return math.sqrt(square)
    if square >= 1:
        return np.inf
    if kernel == _TOPHAT:
        return 0.0
    return -math.log1p(-square if kernel == _EPANECHNIKOV else -math.sqrt(square))


@jit
def _gaussian_terms(
    squares: np.ndarray, row: int, norms: np.ndarray, norm: float, d: int, gamma: float
) -> tuple[float, float]:
    """The sum of exp(least - gamma * square) along a row, and `least`, its smallest exponent."""
    f32 = np.float32
    # Non-negative floats order as their bits do, and an integer minimum vectorises.
    bits: Any = np.int32(2**31 - 1)
    for at in range(LEAF):
        bits = min(bits, f32(squares[row, at]).view(np.int32))
    least = np.int32(max(bits, 0)).view(f32)
    if least > 1e38:
        return 0.0, 1e300
    slope, shrinkage, total = f32(-gamma / math.log(2)), f32(_rounding(d)), f32(0)
    for at in range(LEAF):
        power = max(slope * (squares[row, at] - least + shrinkage * norms[at]), f32(-100))
        whole = np.rint(power)
        x = power - whole  # 2^x on [-1/2, 1/2] by its Taylor series, to 2e-7
        series = f32(1.3333558e-3) + x * f32(1.5403530e-4)
        series = f32(5.5504109e-2) + x * (f32(9.6181291e-3) + x * series)
        series = f32(1) + x * (f32(0.69314718) + x * (f32(0.24022651) + x * series))
        total += series * np.int32((np.int32(whole) + 127) << 23).view(f32)
    return float(total), gamma * (float(least) + _rounding(d) * norm)
