from dataclasses import dataclass
from typing import Self

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.errors import InputError
from hullwatch.numerics.gaussian import Gaussian
from hullwatch.numerics.threads import map_rows


@dataclass(eq=False, repr=False)
class PCA(Detector):
    """The squared distance from the subspace of the leading principal components.

    Parameters
    ----------
    n_components : their number, or the share of the variance that they should hold. At least
        one direction in which the rows vary is always left over.

    >>> x = np.random.default_rng(0).normal(size=(500, 2)) @ [[1, 1], [0, 0.1]]
    >>> PCA(n_components=1).fit(x).is_anomaly([[3.0, 3.0], [0.5, -0.5]])
    array([False,  True])
    """

    n_components: int | float = 0.9

    saturates = True  # it is blind along its components

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        n, d = X.shape
        self.centre_ = X.mean(axis=0)
        if n < d:
            _, singular, axes = np.linalg.svd(X - self.centre_, full_matrices=False)
            variances = singular**2
        else:
            variances, axes = np.linalg.eigh(Gaussian.fit(X).covariance)
            variances, axes = variances[::-1], axes.T[::-1]
        if isinstance(self.n_components, float):
            wanted = settings.share("n_components", self.n_components) * variances.sum()
            varying = np.count_nonzero(variances > 1e-12 * variances[0])
            kept = min(int(variances.cumsum().searchsorted(wanted)) + 1, max(varying - 1, 0))
        elif (kept := settings.count("n_components", self.n_components, least=0)) >= d:
            raise InputError(f"n_components must be below n_features={d}")
        self.components_ = axes[:kept].copy()
        self.n_components_ = len(self.components_)

    def _score(self, X: np.ndarray) -> np.ndarray:
        def residual(rows: np.ndarray) -> np.ndarray:
            centred = rows - self.centre_
            centred -= centred @ self.components_.T @ self.components_
            return np.einsum("ij,ij->i", centred, centred)

        return map_rows(residual, X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        return self._score(X) if len(X) > 500 * X.shape[1] else None

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        return copy.set_params(n_components=self.n_components_)
