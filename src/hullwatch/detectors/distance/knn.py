from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.numerics.pairwise import PointIndex


@dataclass(eq=False, repr=False)
class KNN(Detector):
    """The distance to the nearest training rows (Ramaswamy, Rastogi and Shim).

    Parameters
    ----------
    n_neighbors : how many; all the other rows, if there are fewer.
    method : "kth" for the distance to the last of them, or "mean".

    >>> points = [[1], [1], [2], [2], [2], [4], [6], [9], [10]]
    >>> model = KNN(n_neighbors=2, scale=False).fit(points)
    >>> model.training_scores_, model.top(1)
    (array([1., 1., 0., 0., 0., 2., 3., 3., 4.]), array([8]))
    """

    n_neighbors: int = 5
    method: str = "kth"

    def top(self, n: int) -> np.ndarray:
        """The row numbers of the `n` most outlying training rows, worst first."""
        return np.argsort(-self.training_scores_, kind="stable")[: settings.count("n", n)]

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        settings.choice("method", self.method, ["kth", "mean"])
        self.n_neighbors_ = min(settings.count("n_neighbors", self.n_neighbors), len(X) - 1)
        self.index_ = PointIndex(X)

    def _score(self, X: np.ndarray | None) -> np.ndarray:
        def summarise(_: np.ndarray, distances: np.ndarray, __: np.ndarray) -> np.ndarray:
            return distances[:, -1] if self.method == "kth" else distances.mean(axis=1)

        return self.index_.map_nearest(X, self.n_neighbors_, summarise)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return self._score(None)
