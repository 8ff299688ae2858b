"""The pairwise engine: exact neighbours, radius counts and kernel sums in bounded memory.

A k-d split sorts the points into leaves, and the queries into blocks. Each block visits the
leaves from near to far, and the loops in `tiles` reduce one block-by-leaf tile at a time.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hullwatch.numerics import tiles
from hullwatch.numerics.threads import chunks, thread_map
from hullwatch.numerics.tiles import KERNELS, LEAF, Leaves

_FLOAT64_PAIRS_UP_TO = 1024  # points; kernel sums this small have no need of float32


@dataclass(frozen=True, eq=False)
class PointIndex:
    """Finite reference points, ready for queries.

    Every method takes `queries=None` to mean the points themselves, each leaving itself out.

    >>> index = PointIndex(np.array([[0.0], [1.0], [5.0]]))
    >>> index.nearest(None, k=1)[0].ravel()
    array([1., 1., 4.])
    >>> index.count_within(np.array([[0.5]]), radius=1.0)
    array([2])
    """

    points: np.ndarray

    def __post_init__(self) -> None:
        if self.points.ndim != 2 or not self.points.size or not np.isfinite(self.points).all():
            raise ValueError("points must be a matrix of finite numbers")

    def __len__(self) -> int:
        return len(self.points)

    def nearest(self, queries: np.ndarray | None, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Distances to the `k` nearest points, nearest first, and those points' row numbers."""
        rows = np.empty((len(self if queries is None else queries), k), np.int64)
        distances = np.empty(rows.shape)

        def reduce(block: np.ndarray, own: np.ndarray, at: np.ndarray) -> None:
            distances[at], rows[at] = self._nearest(block, own, k)

        self._for_each_block(queries, reduce)
        return distances, rows

    def map_nearest(
        self,
        queries: np.ndarray | None,
        k: int,
        summarise: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
        shape: tuple[int, ...] = (),
    ) -> np.ndarray:
        """`summarise(queries, *nearest)` block by block, so that no n x k array is ever held."""
        summaries = np.empty((len(self if queries is None else queries), *shape))

        def reduce(block: np.ndarray, own: np.ndarray, at: np.ndarray) -> None:
            summaries[at] = summarise(block * self._unit, *self._nearest(block, own, k))

        self._for_each_block(queries, reduce)
        return summaries

    def count_within(self, queries: np.ndarray | None, radius: float) -> np.ndarray:
        """The number of points at distance `radius` or less."""
        counts = np.empty(len(self if queries is None else queries), np.int64)

        def reduce(block: np.ndarray, own: np.ndarray, at: np.ndarray) -> None:
            counts[at] = tiles.count_within(self._leaves, block, own, (radius / self._unit) ** 2)

        self._for_each_block(queries, reduce)
        return counts

    def log_kernel_sum(
        self, queries: np.ndarray | None, bandwidth: float, kernel: str = "gaussian"
    ) -> np.ndarray:
        """The log of the sum over points of K(distance / bandwidth), where K(0) = 1.

        It never underflows: minus infinity means that a compact kernel reached no point.
        """
        sums = np.empty(len(self if queries is None else queries))
        settings = ((self._unit / bandwidth) ** 2, KERNELS.index(kernel))
        allow_float32 = len(self) > _FLOAT64_PAIRS_UP_TO

        def reduce(block: np.ndarray, own: np.ndarray, at: np.ndarray) -> None:
            sums[at] = tiles.log_kernel_sum(self._leaves, block, own, *settings, allow_float32)

        self._for_each_block(queries, reduce)
        return sums

    def _nearest(self, block: np.ndarray, own: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        if not 1 <= k <= len(self) - (own[0] >= 0):
            raise ValueError(f"cannot find {k} neighbours among {len(self)} points")
        squares, rows = tiles.nearest(self._leaves, block, own, k)
        return np.sqrt(squares) * self._unit, rows

    def _for_each_block(
        self,
        queries: np.ndarray | None,
        reduce: Callable[[np.ndarray, np.ndarray, np.ndarray], None],
    ) -> None:
        """Call `reduce(block, each query's own place among the points or -1, its row numbers)`."""
        leaves = self._leaves
        if queries is None:
            queries, order, own = self.points, leaves.rows, np.arange(len(self))
        elif queries.shape[1:] != self.points.shape[1:] or not np.isfinite(queries).all():
            raise ValueError("queries must be finite, with as many columns as the points")
        else:
            prunable = len(self) > 8 * LEAF
            order = _kd_order(queries) if prunable else np.arange(len(queries))
            own = np.full(len(queries), -1)

        def work(part: slice) -> None:
            at = order[part]
            reduce(np.multiply(queries[at], 1 / self._unit, dtype=np.float64), own[part], at)

        if len(queries):
            thread_map(work, chunks(len(queries), LEAF))

    @cached_property
    def _unit(self) -> float:
        """A power of two, so that dividing by it brings the points into float32 range exactly."""
        return float(np.ldexp(1.0, np.frexp(max(self.points.max(), -self.points.min()))[1]))

    @cached_property
    def _leaves(self) -> Leaves:
        rows = _kd_order(self.points)
        points = np.divide(self.points.take(rows, axis=0), self._unit, dtype=np.float64)
        return Leaves(points, rows, *tiles.describe_leaves(points))


def _kd_order(points: np.ndarray) -> np.ndarray:
    """Row numbers, arranged so that each run of `LEAF` rows is one cell of a k-d tree."""
    order = np.arange(len(points))
    columns = np.ascontiguousarray(points.T) if len(points) > LEAF else points.T
    pending = [order]
    while pending:
        rows = pending.pop()
        if len(rows) > LEAF:
            widest = points[rows[:: len(rows) // 64]].var(axis=0).argmax()
            half = LEAF * (-(-len(rows) // LEAF) // 2)
            rows[:] = rows[np.argpartition(columns[widest].take(rows), half)]
            pending += [rows[:half], rows[half:]]
    return order
