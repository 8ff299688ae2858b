"""Convex polygons in the plane: hulls, centres and gauges.

The gauge of a point is the factor by which a polygon must grow about its centre to reach it: 0 at
the centre and 1 on the boundary. A polygon is a matrix of its vertices, counter-clockwise.

A *stack* holds the same points as seen in several planes: rows 2k and 2k + 1 are their x and y in
plane k.
"""

import numpy as np

from hullwatch.numerics.jit import jit

CENTRES = ("mean", "vertices", "centroid")
MEAN, VERTICES, CENTROID = range(3)
THICKNESS = 1e-6  # of a flat hull, as a share of its length, so that its gauge stays finite

_FLAT = 1e-11  # of the largest coordinate: a smaller width is rounding error
_STRAIGHT = 1e-13  # a smaller turn is rounding error
_AT_CENTRE = 1e-7  # a smaller gauge is rounding error, which must not set equal rows apart
_BLOCK = 1024  # points whose coordinates and gauges stay in the first cache


@jit
def convex_hull(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Which points are the hull's vertices, counter-clockwise. A segment has two, a point one.

    >>> convex_hull(np.array([0.0, 1, 2, 1, 1]), np.array([0.0, 0, 0, 2, 1]))
    array([0, 2, 3])
    """
    return _chain(x, y, _left_to_right(x, y, np.arange(len(x))))


@jit
def polygon_of(x: np.ndarray, y: np.ndarray, hull: np.ndarray) -> np.ndarray:
    """The polygon with vertices `hull`. A flat one becomes a thin rectangle, to have an inside."""
    polygon, size = np.empty((len(hull), 2)), 0.0
    for k, i in enumerate(hull):
        polygon[k, 0], polygon[k, 1] = x[i], y[i]
        size = max(size, abs(x[i]), abs(y[i]))
    start = _farthest(polygon, 0)
    end = _farthest(polygon, start)
    ax, ay, bx, by = polygon[start, 0], polygon[start, 1], polygon[end, 0], polygon[end, 1]
    length = np.hypot(bx - ax, by - ay)
    if length <= _FLAT * size:
        half = THICKNESS * (size if size > 0 else 1.0)
        return _rectangle(ax - half, ay, ax + half, ay, 0.5)
    if area(polygon) <= _FLAT * size * length:
        noise = 4 * _FLAT * size / length  # the most by which a vertex can stick out
        dx, dy = noise * (bx - ax), noise * (by - ay)
        return _rectangle(ax - dx, ay - dy, bx + dx, by + dy, max(THICKNESS, noise))
    return polygon


@jit
def area(polygon: np.ndarray) -> float:
    total = 0.0
    for k in range(2, len(polygon)):
        total += _fan_area(polygon, k)
    return total


@jit
def centre_of(polygon: np.ndarray, kind: int, mean: tuple[float, float]) -> tuple[float, float]:
    """One of the `CENTRES`: the given `mean` of the points, that of the vertices, or of the area.

    >>> centre_of(np.array([[0.0, 0], [4, 0], [4, 1], [0, 3]]), VERTICES, (0.0, 0.0))
    (2.0, 1.0)
    """
    if kind == MEAN:
        return mean
    x = y = total = 0.0
    for k in range(len(polygon)):
        if kind == VERTICES:
            x, y, total = x + polygon[k, 0], y + polygon[k, 1], total + 1
        elif k >= 2:
            weight = _fan_area(polygon, k)
            x += weight * (polygon[0, 0] + polygon[k - 1, 0] + polygon[k, 0])
            y += weight * (polygon[0, 1] + polygon[k - 1, 1] + polygon[k, 1])
            total += 3 * weight
    return float(x / total), float(y / total)


@jit
def edges_of(polygon: np.ndarray, centre: tuple[float, float]) -> np.ndarray:
    """For the edge that leaves each vertex, (a, b, c) with a x + b y + c = 1 on it and 0 at the
    centre. The gauge is the largest of these functions."""
    edges = np.empty((len(polygon), 3))
    for k in range(len(polygon)):
        following = k + 1 if k + 1 < len(polygon) else 0
        a, b = polygon[following, 1] - polygon[k, 1], polygon[k, 0] - polygon[following, 0]
        across, up = a * (polygon[k, 0] - centre[0]), b * (polygon[k, 1] - centre[1])
        # Rounding may put the centre of a sliver on an edge, or just beyond it.
        clearance = max(across + up, 1e-15 * (abs(across) + abs(up)), 1e-200)
        a, b = a / clearance, b / clearance
        edges[k, 0], edges[k, 1], edges[k, 2] = a, b, -(a * centre[0] + b * centre[1])
    return edges


@jit
def gauge(edges: np.ndarray, x: float, y: float) -> float:
    highest = 0.0
    for k in range(len(edges)):
        highest = max(highest, edges[k, 0] * x + edges[k, 1] * y + edges[k, 2])
    return highest


@jit
def raise_to_gauge(highest: np.ndarray, edges: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    """`highest[i] = max(highest[i], gauge(edges, x[i], y[i]))`, as vector instructions."""
    for k in range(0, len(edges), 4):  # four edges for each load and store of a point
        p, q = _edge(edges, k), _edge(edges, k + 1)
        r, s = _edge(edges, k + 2), _edge(edges, k + 3)
        for i in range(len(highest)):
            first = _larger(p[0] * x[i] + p[1] * y[i] + p[2], q[0] * x[i] + q[1] * y[i] + q[2])
            second = _larger(r[0] * x[i] + r[1] * y[i] + r[2], s[0] * x[i] + s[1] * y[i] + s[2])
            highest[i] = _larger(highest[i], _larger(first, second))


@jit
def outer_layers(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hull's vertices; and, left to right, those with the vertices of the remaining points.

    Whichever point is removed, the hull of the others has its vertices in these two layers.
    No point inside the second layer of a sample can be in them, so ever denser samples leave few
    points to sort.
    """
    step = 1
    while len(x) > 128 * step:
        step *= 8
    inner = np.empty(0, np.int64)
    while True:
        order = _left_to_right(x, y, _not_inside(x, y, inner, step))
        places, sorted_x, sorted_y = np.arange(len(order)), x[order], y[order]
        outer, kept = _chain(sorted_x, sorted_y, places), np.zeros(len(order), np.bool_)
        kept[outer] = True
        second = _chain(sorted_x, sorted_y, places[~kept])
        kept[second] = True
        if step == 1:
            return order[outer], order[kept]
        inner, step = order[second], step // 8


@jit
def enclose(
    stack: np.ndarray, means: np.ndarray, kind: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hull in each plane: all their edges, how many each has, and each plane's `outer_layers`
    as rows of (point, x, y), the planes parted by a row whose point is -1."""
    tables, rims, counts = [], [], np.empty(len(stack) // 2, np.int64)
    for k in range(len(counts)):
        x, y = stack[2 * k], stack[2 * k + 1]
        hull, layers = outer_layers(x, y)
        tables.append(_hull_edges(x, y, hull, kind, (means[2 * k], means[2 * k + 1])))
        counts[k] = len(tables[k])
        rims.append(np.full((len(layers) + 1, 3), -1.0))
        for at, i in enumerate(layers):
            rims[k][at, 0], rims[k][at, 1], rims[k][at, 2] = i, x[i], y[i]
    return _join(tables), counts, _join(rims)


@jit
def raise_to_left_out(
    gauges: np.ndarray, rims: np.ndarray, means: np.ndarray, kind: int, n: int
) -> None:
    """Raise the gauge of each vertex in the `rims` that `enclose` found for `n` points to its
    gauge in the hull of the others."""
    start = 0
    for k, stop in enumerate(np.flatnonzero(rims[:, 0] < 0)):
        points, x, y = rims[start:stop, 0], rims[start:stop, 1].copy(), rims[start:stop, 2].copy()
        order, start = np.arange(len(x)), int(stop) + 1
        for i in _chain(x, y, order):
            mean = (n * means[2 * k] - x[i]) / (n - 1), (n * means[2 * k + 1] - y[i]) / (n - 1)
            edges = _hull_edges(x, y, _chain(x, y, order[order != i]), kind, mean)
            gauges[int(points[i])] = max(gauges[int(points[i])], gauge(edges, x[i], y[i]))


@jit
def highest_gauges(
    X: np.ndarray, planes: np.ndarray, edges: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """(bodies, rows): each row's highest gauge over `planes`, for bodies with a polygon in each.

    Polygon j, counting through each body's planes in turn, has edges `starts[j]:starts[j + 1]`.
    """
    n_planes = len(planes) // 2
    highest = np.full(((len(starts) - 1) // n_planes, len(X)), _AT_CENTRE)
    for first in range(0, len(X), _BLOCK // 4):
        rows = slice(first, first + _BLOCK // 4)
        stack = planes @ X[rows].T
        for j in range(len(starts) - 1):
            body, k = divmod(j, n_planes)
            own = edges[starts[j] : starts[j + 1]]
            raise_to_gauge(highest[body][rows], own, stack[2 * k], stack[2 * k + 1])
    return highest


@jit
def _hull_edges(
    x: np.ndarray, y: np.ndarray, hull: np.ndarray, kind: int, mean: tuple[float, float]
) -> np.ndarray:
    polygon = polygon_of(x, y, hull)
    return edges_of(polygon, centre_of(polygon, kind, mean))


@jit
def _join(tables: list[np.ndarray]) -> np.ndarray:
    joined, at = np.empty((sum([len(table) for table in tables]), 3)), 0
    for table in tables:
        for k in range(len(table)):
            joined[at, 0], joined[at, 1], joined[at, 2] = table[k, 0], table[k, 1], table[k, 2]
            at += 1
    return joined


@jit
def _not_inside(x: np.ndarray, y: np.ndarray, hull: np.ndarray, step: int) -> np.ndarray:
    """Of every `step`-th point, those that are not strictly inside `hull`."""
    if len(hull) < 3:
        return np.arange(0, len(x), step)
    edges = _hull_edges(x, y, hull, VERTICES, (0.0, 0.0))
    if step > 1:
        x, y = x[::step].copy(), y[::step].copy()
    found, count = np.empty(len(x), np.int64), 0
    for first in range(0, len(x), _BLOCK):
        block = slice(first, first + _BLOCK)
        gauges = np.zeros(len(x[block]))
        raise_to_gauge(gauges, edges, x[block], y[block])
        for i in range(len(gauges)):
            found[count] = (first + i) * step
            count += gauges[i] > 1 - 1e-4  # generous, as a sliver's gauge has few good digits
    return found[:count]


@jit
def _left_to_right(x: np.ndarray, y: np.ndarray, points: np.ndarray) -> np.ndarray:
    """`points` sorted by x, and ties by y: dealt into buckets, then finished by Shell's sort."""
    n, low, high = len(points), np.inf, -np.inf
    for i in points:
        low, high = min(low, x[i]), max(high, x[i])
    density = (n - 1) / (high - low) if high - low > 1e-290 else 0.0
    buckets, starts = np.empty(n, np.int64), np.zeros(n + 1, np.int64)
    for k, i in enumerate(points):
        buckets[k] = min(max(int((x[i] - low) * density), 0), n - 1)
        starts[buckets[k] + 1] += 1
    order, gap = np.empty(n, np.int64), 1
    for k in range(n):
        while starts[k + 1] > 12 * gap:
            gap = 3 * gap + 1
        starts[k + 1] += starts[k]
    for k, i in enumerate(points):
        order[starts[buckets[k]]] = i
        starts[buckets[k]] += 1
    while gap:
        for k in range(gap, n):
            i, at = order[k], k
            while at >= gap and (x[i], y[i]) < (x[order[at - gap]], y[order[at - gap]]):
                order[at], at = order[at - gap], at - gap
            order[at] = i
        gap //= 3
    return order


@jit
def _chain(x: np.ndarray, y: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Andrew's monotone chain over sorted points: the lower side, then the upper."""
    n = len(order)
    if n == 0 or (x[order[0]] == x[order[-1]] and y[order[0]] == y[order[-1]]):
        return order[:1]
    hull, size, half = np.empty(2 * n, np.int64), 0, np.empty(n, np.int64)
    for side in range(2):
        start, end = (order[-1], order[0]) if side else (order[0], order[-1])
        across, up, half[0], count = x[end] - x[start], y[end] - y[start], start, 1
        for k in range(1, n - 1):  # only points on this side of the chord, chosen with no branch
            half[count] = c = order[n - 1 - k if side else k]
            count += across * (y[c] - y[start]) < up * (x[c] - x[start])
        half[count], base = end, size
        for c in half[: count + 1]:
            while size >= base + 2:
                a, b = hull[size - 2], hull[size - 1]
                if _turns_left(x[b] - x[a], y[b] - y[a], x[c] - x[b], y[c] - y[b]):
                    break
                size -= 1
            hull[size] = c
            size += 1
        size -= 1  # each side ends where the other starts
    return hull[:size]


@jit
def _turns_left(ux: float, uy: float, vx: float, vy: float) -> bool:
    """From step u to step v. A hairpin counts however tight, as its tip is a true vertex."""
    noise = _STRAIGHT * (ux * ux + uy * uy + vx * vx + vy * vy)
    return ux * vy - uy * vx > (noise if ux * vx + uy * vy > -noise else 0.0)


@jit
def _fan_area(polygon: np.ndarray, k: int) -> float:
    """Of the triangle of vertices 0, k - 1 and k."""
    ux, uy = polygon[k - 1, 0] - polygon[0, 0], polygon[k - 1, 1] - polygon[0, 1]
    return (ux * (polygon[k, 1] - polygon[0, 1]) - uy * (polygon[k, 0] - polygon[0, 0])) / 2


@jit
def _farthest(polygon: np.ndarray, origin: int) -> int:
    farthest, longest = origin, 0.0
    for k in range(len(polygon)):
        distance = abs(polygon[k, 0] - polygon[origin, 0]) + abs(polygon[k, 1] - polygon[origin, 1])
        if distance > longest:
            farthest, longest = k, distance
    return farthest


@jit
def _rectangle(ax: float, ay: float, bx: float, by: float, reach: float) -> np.ndarray:
    """Around the segment from a to b, out to `reach` times its length on each side."""
    x, y = reach * (by - ay), reach * (ax - bx)
    return np.array(((ax + x, ay + y), (bx + x, by + y), (bx - x, by - y), (ax - x, ay - y)))


@jit
def _edge(edges: np.ndarray, k: int) -> tuple[float, float, float]:
    k = min(k, len(edges) - 1)
    return edges[k, 0], edges[k, 1], edges[k, 2]


@jit
def _larger(a: float, b: float) -> float:
    """Unlike `max`, this has no rule for NaN to keep, and so is one instruction."""
    return a if a > b else b
