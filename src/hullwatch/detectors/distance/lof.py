from dataclasses import dataclass
from typing import Any

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.numerics.pairwise import PointIndex


@dataclass(eq=False, repr=False)
class LOF(Detector):
    """The local outlier factor of Breunig et al.: a row's sparsity over its neighbours'.

    `training_scores_` holds the classical values. Where more than `n_neighbors` rows coincide,
    the classical density is infinite and every row nearby looks anomalous, so such a pile takes
    the distance to the nearest other row as its neighbourhood.

    Parameters
    ----------
    n_neighbors : how many; all the other rows, if there are fewer.

    >>> rng = np.random.default_rng(0)
    >>> x = np.vstack([rng.normal(0, 0.1, (200, 2)), rng.normal(10, 2, (200, 2))])
    >>> LOF().fit(x).is_anomaly([[1, 1], [11, 11]])
    array([ True, False])
    """

    n_neighbors: int = 20

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        self.n_neighbors_ = min(settings.count("n_neighbors", self.n_neighbors), len(X) - 1)
        self.index_ = PointIndex(X)
        distances, rows = self.index_.nearest(None, self.n_neighbors_)
        self.k_distances_ = distances[:, -1].copy()
        if (piled := self.k_distances_ == 0).any():
            self.k_distances_[piled] = _distance_to_another(X, X[piled])
        self.sparsity_ = self._sparsity(distances, rows)
        self.factors_ = self.sparsity_ * (1 / self.sparsity_).take(rows).mean(axis=1)

    def _score(self, X: np.ndarray) -> np.ndarray:
        def factor(_: Any, distances: np.ndarray, rows: np.ndarray) -> np.ndarray:
            return self._sparsity(distances, rows) * (1 / self.sparsity_.take(rows)).mean(axis=1)

        return self.index_.map_nearest(X, self.n_neighbors_, factor)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return self.factors_

    def _sparsity(self, distances: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The mean reachability distance."""
        return np.maximum(distances, self.k_distances_.take(rows)).mean(axis=1)


def _distance_to_another(X: np.ndarray, piled: np.ndarray) -> np.ndarray | float:
    distinct = PointIndex(np.unique(X, axis=0))
    return np.maximum(distinct.nearest(piled, 2)[0][:, 1], 1e-100) if len(distinct) > 1 else 1.0
