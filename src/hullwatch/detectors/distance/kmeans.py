from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.numerics.kmeans import kmeans
from hullwatch.numerics.threads import map_rows

_LEAST_SIZE = 0.5  # of an average cluster's, where the rows may hold anomalies


@dataclass(eq=False, repr=False)
class KMeans(Detector):
    """The distance to the nearest centre of a k-means clustering (Lloyd; k-means++ start).

    With `contaminated=True`, as in `scan`, a cluster of less than half the average size gets no
    centre, since anomalies would otherwise vouch for themselves.

    Parameters
    ----------
    n_clusters : how many; fewer if there are fewer distinct rows.
    max_iter, tol : stop after this many rounds, or once one moves at most this share of the rows.

    >>> model = KMeans(n_clusters=2, scale=False).fit([[0], [1], [2], [10], [11], [12]])
    >>> model.anomaly_score([[1], [5], [13]])
    array([0., 4., 2.])
    """

    n_clusters: int = 8
    max_iter: int = 50
    tol: float = 0.01

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        centres, labels, self.n_iter_ = kmeans(
            X,
            settings.count("n_clusters", self.n_clusters),
            rng,
            settings.count("max_iter", self.max_iter),
            settings.positive("tol", self.tol, or_zero=True),
        )
        sizes = np.bincount(labels)
        kept = sizes >= _LEAST_SIZE * sizes.mean() * self.contaminated
        self.centres_, self.sizes_ = centres[kept], sizes[kept]

    def _score(self, X: np.ndarray) -> np.ndarray:
        return map_rows(lambda rows: cdist(rows, self.centres_).min(axis=1), X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        """Without the row, its own centre moves away from it, or goes if it had no other row."""

        def left_out(rows: np.ndarray) -> np.ndarray:
            distances = cdist(rows, self.centres_)
            own = np.arange(len(rows)), distances.argmin(axis=1)
            sizes = self.sizes_[own[1]]
            moved = distances[own] * sizes / np.maximum(sizes - 1, 1)
            distances[own] = np.where(sizes > 1, moved, np.inf)
            return distances.min(axis=1)

        return map_rows(left_out, X)
