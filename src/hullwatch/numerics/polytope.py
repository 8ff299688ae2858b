"""The exact convex hull of points in any dimension, flat ones included."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import spatial

from hullwatch.numerics.gauge_simplex import solve_gauges
from hullwatch.numerics.polygons import THICKNESS
from hullwatch.numerics.projected_hulls import without_pull_on_mean
from hullwatch.numerics.threads import chunks, thread_map

QHULL_UP_TO = 5  # dimensions; above that there are too many facets, and most points are vertices
_FLAT = 1e-9  # of the widest direction's spread


class Solutions(NamedTuple):
    """Of one linear program a row."""

    gauges: np.ndarray
    residuals: np.ndarray
    pivots: np.ndarray


@dataclass(frozen=True, eq=False)
class Span:
    """The affine space that some points span, with coordinates in which they are white."""

    mean: np.ndarray  # (d,)
    units: np.ndarray  # (d,) so that a narrow column is not mistaken for a flat one
    axes: np.ndarray  # (d, rank) orthonormal
    spreads: np.ndarray  # (rank,)

    @classmethod
    def fit(cls, X: np.ndarray) -> "Span":
        varies = np.ptp(X, axis=0) > 0
        mean = np.where(varies, X.mean(axis=0), X[0])
        units = np.where(varies, X.std(axis=0), 1.0)
        _, values, axes = np.linalg.svd((X - mean) / units, full_matrices=False)
        kept = values > _FLAT * values[0]
        return cls(mean, units, axes[kept].T.copy(), values[kept] / np.sqrt(len(X)))

    @property
    def rank(self) -> int:
        return len(self.spreads)

    def locate(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's white coordinates, and its distance from the span."""
        offsets = (X - self.mean) / self.units
        along = offsets @ self.axes
        if self.rank == len(self.mean):
            return along / self.spreads, np.zeros(len(X))
        return along / self.spreads, np.linalg.norm(offsets - along @ self.axes.T, axis=1)


@dataclass(frozen=True, eq=False)
class Polytope:
    """Gauges are about the points' mean. A flat hull is given a `THICKNESS` to keep them finite.

    >>> square = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]])
    >>> hull, _ = Polytope.fit(square, Span.fit(square))
    >>> hull.solve(np.array([[2, 0.5]]), max_iter=100).gauges.round(6)
    array([3.])
    """

    span: Span
    corners: np.ndarray  # white coordinates of the points that may be vertices

    def __post_init__(self) -> None:
        rank = self.span.rank
        if not len(self.corners) or {self.corners.shape[1:], self.span.axes.shape[1:]} != {(rank,)}:
            raise ValueError("the hull's corners do not match its span")

    @classmethod
    def fit(cls, X: np.ndarray, span: Span) -> tuple["Polytope", np.ndarray]:
        """The hull, and which rows are its corners."""
        white = span.locate(X)[0]
        rows = possible_vertices(white)
        return cls(span, white[rows]), rows

    def solve(self, X: np.ndarray, max_iter: int) -> Solutions:
        white, apart = self.span.locate(X)
        found = _solve(self.corners, white, np.zeros_like(white), np.full(len(X), -1), max_iter)
        return found._replace(gauges=np.maximum(found.gauges, apart / THICKNESS))

    def leave_one_out(self, X: np.ndarray, corners: np.ndarray, max_iter: int) -> Solutions:
        """For the rows that it was fitted on: each in the hull of the others, about their mean."""
        n, white = len(X), self.span.locate(X)[0]
        gauges, residuals, pivots = found = np.zeros((3, n))
        inner = np.delete(np.arange(n), corners)
        found[:, inner] = self.solve(X[inner], max_iter)
        gauges[inner] = without_pull_on_mean(gauges[inner], n)
        # A row of full leverage has a dimension to itself: the others' span does not reach it.
        alone = np.square(white[corners]).sum(axis=1) > (n - 1) * (1 - 1e-12)
        rows, lone = corners[~alone], corners[alone]
        found[:, rows] = _solve(white, white[rows], -white[rows] / (n - 1), rows, max_iter)
        gauges[lone] = n / np.linalg.norm(white[lone] / self.span.spreads, axis=1) / THICKNESS
        return Solutions(gauges, residuals, pivots)


def possible_vertices(white: np.ndarray) -> np.ndarray:
    """Row numbers that include every vertex, and in few dimensions nothing else."""
    rank = white.shape[1]
    if rank <= 1:
        return np.unique([white.argmin(), white.argmax()]) if rank else np.arange(1)
    if rank <= QHULL_UP_TO:
        try:
            return spatial.ConvexHull(white).vertices
        except spatial.QhullError:
            pass  # too nearly flat for Qhull; the linear programs cope with all the rows
    return np.arange(len(white))


def _solve(
    points: np.ndarray, targets: np.ndarray, centres: np.ndarray, skips: np.ndarray, max_iter: int
) -> Solutions:
    if not targets.size:
        return Solutions(*np.zeros((3, len(targets))))
    skips = skips.astype(np.int64)

    def work(part: slice) -> np.ndarray:
        return solve_gauges(points, targets[part], centres[part], skips[part], max_iter)

    size = int(np.clip(2**22 // points.size, 16, 1024))
    return Solutions(*np.concatenate(thread_map(work, chunks(len(targets), size))).T)
