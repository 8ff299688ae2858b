from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.numerics.pairwise import PointIndex


@dataclass(eq=False, repr=False)
class DistanceOutlier(Detector):
    """The share of the training rows that lie farther away than `radius`.

    `outliers_` marks the training rows that meet a classical definition: Knorr and Ng's
    DB(p, D), or that of Kollios et al. if `max_neighbors` is given. In both, a row is one of its
    own neighbours. Rows with no neighbour at all would tie, so they score 1 plus a quarter of the
    log of their distance to the nearest row over `radius`.

    Parameters
    ----------
    radius : D, in standard deviations unless `scale=False`. "auto" is the distance within which
        nine rows in ten have a twentieth of the others.
    fraction : p; an outlier has at least this share of the rows beyond `radius`.
    max_neighbors : k; an outlier has at most this many rows within `radius`.

    >>> points = [[1], [1], [2], [2], [2], [4], [6], [9], [10]]
    >>> DistanceOutlier(radius=2.5, fraction=0.75, scale=False).fit(points).outliers_.nonzero()
    (array([6, 7, 8]),)
    """

    radius: float | str = "auto"
    fraction: float = 0.99
    max_neighbors: int | None = None

    saturates = True

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        settings.share("fraction", self.fraction)
        if self.max_neighbors is not None:
            settings.count("max_neighbors", self.max_neighbors)
        self.index_ = PointIndex(X)
        if self.radius == "auto":
            sample = PointIndex(X if len(X) <= 2000 else X[rng.choice(len(X), 2000, replace=False)])
            reaches = sample.nearest(None, max(1, len(sample) // 20))[0][:, -1]
            # A little more, so that on a lattice no distance lies exactly on the radius.
            self.radius_ = 1.0001 * float(np.quantile(reaches, 0.9) or reaches.max() / 2 or 1.0)
        else:
            self.radius_ = settings.positive("radius", self.radius)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self._graded(X, self.index_.count_within(X, self.radius_), own=False)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        others = self.index_.count_within(None, self.radius_)
        self.n_farther_ = len(X) - 1 - others
        if self.max_neighbors is None:
            self.outliers_ = self.n_farther_ >= self.fraction * len(X) - 1e-9
        else:
            self.outliers_ = others + 1 <= self.max_neighbors
        return self._graded(X, others, own=True)

    def _graded(self, X: np.ndarray, counts: np.ndarray, own: bool) -> np.ndarray:
        scores, alone = 1 - counts / (len(self.index_) - own), counts == 0
        nearest = self.index_.nearest(X[alone], 1 + own)[0][:, -1]
        scores[alone] += np.log(nearest / self.radius_) / 4
        return scores
