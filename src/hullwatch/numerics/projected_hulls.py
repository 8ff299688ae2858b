"""Bodies in any dimension, each known by its convex hulls in a shared set of planes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hullwatch.numerics import polygons
from hullwatch.numerics.threads import chunks, map_rows, thread_map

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
    ) -> tuple["ProjectedHulls", "Rim"]:
        """One body around `X`, whose mean is given, and the body's rim."""
        kind, n_planes = polygons.CENTRES.index(centre), len(planes) // 2
        size = n_planes
        if len(X) * n_planes > _WORTH_A_THREAD:
            # Each group of planes reads all of X, so its stack may as well be as large as X.
            size = min(max(_STACK_CELLS // len(X), X.shape[1] // 2, 1), -(-n_planes // 2))
        parts = thread_map(
            lambda group: polygons.enclose(group @ X.T, group @ mean, kind),
            [planes[part] for part in chunks(2 * n_planes, 2 * size)],
        )
        edges, counts, layers = map(np.concatenate, zip(*parts, strict=True))
        return cls(planes, edges, np.append(0, counts.cumsum())), Rim(layers, planes @ mean, kind)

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


@dataclass(frozen=True, eq=False)
class Rim:
    """A body's two outer layers in each plane, as `polygons.enclose` lists them."""

    layers: np.ndarray
    means: np.ndarray
    kind: int  # of centre

    @property
    def rows(self) -> np.ndarray:
        return np.unique(self.layers[:, 0].astype(int))[1:]

    def leave_one_out(self, gauges: np.ndarray, n: int) -> np.ndarray:
        """Turn the `gauges` of the enclosed rows, which stand for `n`, into what each would be had
        it been left out."""
        left_out = without_pull_on_mean(gauges, n) if self.kind == polygons.MEAN else gauges.copy()
        polygons.raise_to_left_out(left_out, self.layers, self.means, self.kind, n)
        return left_out


def without_pull_on_mean(gauges: np.ndarray, n: int) -> np.ndarray:
    """For rows that are no vertex: leaving one out only moves the mean back along its own ray."""
    return n * gauges / (n - 1 + gauges)
