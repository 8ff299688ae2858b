from dataclasses import dataclass
from typing import Self

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.hulls.base import HullDetector
from hullwatch.numerics.projected_hulls import ProjectedHulls, random_planes


@dataclass(eq=False, repr=False)
class APE(HullDetector):
    """The approximate polytope ensemble (Casale, Pujol and Radeva): hulls in random planes.

    A row is outside if it is outside in any plane, so the score is the highest of its gauges. It
    approaches the score of `ConvexHull` from below. Hulls are scaled about the mean, where the
    paper moves each vertex out by a fixed distance, so that one fit serves every expansion.

    Parameters
    ----------
    n_projections : the number of planes.
    expansion : flag rows outside the hulls scaled by this factor, instead of at a rate.

    >>> x = np.random.default_rng(0).normal(size=(1000, 5))
    >>> APE().fit(x).is_anomaly([[1, 0, 1, 0, 1], [3, -3, 3, -3, 3]])
    array([False,  True])
    """

    n_projections: int = 100

    _inherited_planes = None  # a refit calibrates the planes that will do the scoring

    def _fit_hull(self, X: np.ndarray, rng: np.random.Generator) -> None:
        planes, d = self._inherited_planes, X.shape[1]
        if planes is None or planes.shape[1] != d:
            planes = random_planes(d, settings.count("n_projections", self.n_projections), rng)
        self._enclose(X, planes, X.mean(axis=0), len(X))

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.hulls_.gauge(X)

    def _left_out_gauges(self, X: np.ndarray) -> np.ndarray:
        return self._rim.leave_one_out(self._score(X), self.n_rows_)

    def _enclose(self, X: np.ndarray, planes: np.ndarray, mean: np.ndarray, n_rows: int) -> None:
        """`X` may be only the outer rows of a table, which has this mean and this many rows."""
        self.mean_, self.n_rows_ = mean, n_rows
        self.hulls_, self._rim = ProjectedHulls.fit(X, planes, self._centre(), mean)

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        copy._inherited_planes = self.hulls_.planes  # type: ignore[assignment]
        return copy

    def _centre(self) -> str:
        return "mean"
