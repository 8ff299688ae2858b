"""Bodies in any dimension, each known by its convex hulls in a shared set of planes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from hullwatch.numerics import polygons
from hullwatch.numerics.threads import chunks, map_rows, thread_map

Result = TypeVar("Result")

_STACK_CELLS = 2**19  # points times planes in one piece of work
_WORTH_A_THREAD = 2**17


def random_planes(d: int, count: int, rng: np.random.Generator) -> np.ndarray:
    """Two rows of Gaussian weights for each plane. A larger `count` only adds planes.

    With one or two columns every plane shows the same picture, so one is enough.
    """
    return np.eye(2, d) if d <= 2 else rng.standard_normal((2 * count, d))


@dataclass(frozen=True, eq=False)
class ProjectedHulls:
    """A row's gauge in a body is the highest over the planes; see `polygons.highest_gauges`."""

    planes: np.ndarray
    edges: np.ndarray
    starts: np.ndarray

    def __post_init__(self) -> None:
        n_planes, n_polygons = len(self.planes) // 2, len(self.starts) - 1
        if not (
            (self.planes.ndim, self.edges.shape[1:], self.starts.ndim) == (2, (3,), 1)
            and (self.planes.dtype, self.edges.dtype, self.starts.dtype) == ("f8", "f8", "i8")
            and 0 < n_planes <= n_polygons
            and n_polygons % n_planes == 0
            and (self.starts[0], self.starts[-1]) == (0, len(self.edges))
            and (self.starts[1:] > self.starts[:-1]).all()
        ):
            raise ValueError("the planes and their polygons do not fit together")

    @classmethod
    def fit(
        cls, X: np.ndarray, planes: np.ndarray, centre: str, mean: np.ndarray
    ) -> tuple["ProjectedHulls", np.ndarray]:
        """One body around `X`, and its rim: the rows in the two outer layers of any plane."""
        kind = polygons.CENTRES.index(centre)
        parts = _map_stacks(lambda *seen: polygons.enclose(*seen, kind), X, planes, mean)
        edges, counts, on_rim = zip(*parts, strict=True)
        starts = np.concatenate([[0], *counts]).cumsum()
        return cls(planes, np.concatenate(edges), starts), np.flatnonzero(np.any(on_rim, axis=0))

    @classmethod
    def union(cls, bodies: Sequence["ProjectedHulls"]) -> "ProjectedHulls":
        starts = np.concatenate([[0], *(np.diff(body.starts) for body in bodies)]).cumsum()
        return cls(bodies[0].planes, np.concatenate([body.edges for body in bodies]), starts)

    def gauge(self, X: np.ndarray) -> np.ndarray:
        """Each row's gauge in the body that fits it best."""
        return map_rows(lambda rows: self._gauges(rows).min(axis=0), X)

    def gauge_by_body(self, X: np.ndarray) -> np.ndarray:
        """(rows, bodies)"""
        return map_rows(lambda rows: self._gauges(rows).T, X)

    def _gauges(self, X: np.ndarray) -> np.ndarray:
        if X.shape[1:] != self.planes.shape[1:]:
            raise ValueError("the rows do not match the planes")
        X = np.require(X, np.float64, ["C", "W"])
        return polygons.highest_gauges(X, self.planes, self.edges, self.starts)


def leave_one_out(
    gauges: np.ndarray,
    X: np.ndarray,
    rim: np.ndarray,
    planes: np.ndarray,
    centre: str,
    mean: np.ndarray,
    n: int,
) -> np.ndarray:
    """Turn the `gauges` of a body's own rows into what each would be, had it been left out.

    `X` holds some or all of the body's `n` rows, and `X[rim]` is its rim.
    """
    kind = polygons.CENTRES.index(centre)
    left_out = without_pull_on_mean(gauges, n) if kind == polygons.MEAN else gauges.copy()
    parts = _map_stacks(
        lambda *seen: polygons.left_out_gauges(*seen, kind, n), X[rim], planes, mean
    )
    left_out[rim] = np.max([left_out[rim], *parts], axis=0)
    return left_out


def without_pull_on_mean(gauges: np.ndarray, n: int) -> np.ndarray:
    """For rows that are no vertex: leaving one out only moves the mean back along its own ray."""
    return n * gauges / (n - 1 + gauges)


def _map_stacks(
    work: Callable[[np.ndarray, np.ndarray], Result],
    X: np.ndarray,
    planes: np.ndarray,
    mean: np.ndarray,
) -> list[Result]:
    """Call `work(the rows, their mean)` as seen in a few planes at a time."""
    n_planes = len(planes) // 2
    size = n_planes
    if len(X) * n_planes > _WORTH_A_THREAD:
        size = int(np.clip(_STACK_CELLS // len(X), 1, -(-n_planes // 4)))
    groups = [planes[part] for part in chunks(2 * n_planes, 2 * size)]
    return thread_map(lambda group: work(group @ X.T, group @ mean), groups)
