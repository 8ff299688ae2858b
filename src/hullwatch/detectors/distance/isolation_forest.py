from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.numerics.forest import Forest

_MOST_MIXED = 16  # features in one oblique cut


@dataclass(eq=False, repr=False)
class IsolationForest(Detector):
    """How few random cuts set a row apart (Liu, Ting and Zhou), as a score between 0 and 1.

    Parameters
    ----------
    n_estimators : the number of trees.
    max_samples : the rows that each tree is grown on; scoring time grows in proportion.
    extended : cut along random directions (Hariri et al.), each mixing up to 16 features.

    >>> x = np.random.default_rng(0).normal(size=(1000, 2))
    >>> IsolationForest().fit(x).is_anomaly([[0, 0], [4, 4]])
    array([False,  True])
    """

    n_estimators: int = 100
    max_samples: int = 256
    extended: bool = False

    saturates = True

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        trees = settings.count("n_estimators", self.n_estimators)
        size = settings.count("max_samples", self.max_samples, least=2)
        width = min(X.shape[1], _MOST_MIXED) if self.extended else 1
        self.forest_ = Forest.grow(X, trees, size, width, rng)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return np.exp2(-self.forest_.path_length(X))

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        # In a large table a row helps to grow almost none of the trees.
        return self._score(X) if len(X) >= 15 * self.max_samples else None
