from dataclasses import dataclass

import numpy as np

from hullwatch.core.detector import Detector


@dataclass(eq=False, repr=False)
class CenterDistance(Detector):
    """The Euclidean distance from the mean of the training rows (Katz et al.).

    >>> CenterDistance(scale=False).fit([[0, 0], [2, 0], [1, 3]]).anomaly_score([[4, 5]])
    array([5.])
    """

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        self.centre_ = robust_centre(X) if self.contaminated else X.mean(axis=0)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return np.linalg.norm(X - self.centre_, axis=1)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return self._score(X) * len(X) / (len(X) - 1)


def robust_centre(X: np.ndarray) -> np.ndarray:
    """The mean, with each column's outer twentieths drawn in, so that no wild cell drags it."""
    return np.clip(X, *np.quantile(X, [0.05, 0.95], axis=0, method="nearest")).mean(axis=0)
