from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.numerics.gaussian import Gaussian, minimum_determinant

_ROBUST_SAMPLE = 10_000


@dataclass(eq=False, repr=False)
class Mahalanobis(Detector):
    """The squared distance from the centre of one Gaussian, in units of its spread.

    With fewer than two rows a column the covariance cannot be inverted reliably, and is shrunk
    toward its diagonal.

    Parameters
    ----------
    method : "empirical"; "zscore", which ignores correlations; or "robust", the reweighted
        minimum covariance determinant.
    support_fraction : for "robust", the share of rows that are trusted to be normal.

    >>> x = np.random.default_rng(0).normal(size=(500, 2)) @ [[1, 1], [0, 0.1]]
    >>> Mahalanobis().fit(x).is_anomaly([[1.5, 1.5], [0.5, -0.5]])
    array([False,  True])
    """

    method: str = "empirical"
    support_fraction: float = 0.5

    @property
    def location_(self) -> np.ndarray:
        return self.embedding_.in_input_units(self.gaussian_.mean, self.gaussian_.covariance)[0]

    @property
    def covariance_(self) -> np.ndarray:
        return self.embedding_.in_input_units(self.gaussian_.mean, self.gaussian_.covariance)[1]

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        settings.choice("method", self.method, ["empirical", "zscore", "robust"])
        n, d = X.shape
        fit = Gaussian.fit(X)
        if self.method == "zscore" or n < 2 * d:
            kept = 0.0 if self.method == "zscore" else n / (2 * d + n)
            variances = np.diag(np.diag(fit.covariance))
            fit = Gaussian(fit.mean, kept * fit.covariance + (1 - kept) * variances)
        elif self.method == "robust":
            support = settings.share("support_fraction", self.support_fraction)
            sample = X if n <= _ROBUST_SAMPLE else X[rng.choice(n, _ROBUST_SAMPLE, replace=False)]
            # Tied values can make the trusted rows flat in some direction.
            ridge = 1e-6 * (1.0 if self.scale else np.diag(fit.covariance))
            fit = minimum_determinant(sample, support, ridge)
        self.gaussian_ = fit

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.gaussian_.squared_distance(X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        n, d = X.shape
        if self.method != "empirical" or n < 2 * d:
            return self._score(X) if min(n, _ROBUST_SAMPLE) > 300 * d else None
        squares = self._score(X)  # removing a row is a rank-one change: Sherman and Morrison
        return n * squares / np.maximum(n - 1 - squares, 1e-6)
