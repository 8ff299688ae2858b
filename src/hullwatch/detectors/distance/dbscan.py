from dataclasses import dataclass, field
from typing import Self

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.errors import InputError
from hullwatch.numerics.pairwise import PointIndex


@dataclass(eq=False, repr=False)
class DBSCAN(Detector):
    """The distance to the nearest core row, over `eps` (Ester, Kriegel, Sander and Xu).

    A core row has `min_samples` rows within `eps`, itself included. A score above 1 is what
    DBSCAN calls noise, and `noise_` marks those training rows. The clusters are not needed.

    Parameters
    ----------
    eps : in standard deviations unless `scale=False`. "auto" makes core rows of 95% of the rows,
        or of half of them with `contaminated=True`.
    min_samples : 2 or more; at most the number of rows less one is used.

    >>> model = DBSCAN(eps=1, min_samples=3, scale=False).fit([[1], [2], [3], [4], [9]])
    >>> model.noise_, model.anomaly_score([[2.5], [7]])
    (array([False, False, False, False,  True]), array([0.5, 4. ]))
    """

    eps: float | str = "auto"
    min_samples: int = 5

    _unit: float | None = field(default=None, init=False)  # in a refit, the whole model's eps

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        k = min(settings.count("min_samples", self.min_samples, least=2), len(X) - 1)
        # The radius that makes each row a core row, and the one that does so with a row to spare.
        needed, spare = PointIndex(X).map_nearest(None, k, _last_two, shape=(2,)).T
        if self.eps == "auto":
            reach = np.quantile(needed, 0.5 if self.contaminated else 0.95, method="higher")
            # A little more, so that on a lattice no distance lies exactly on the radius.
            self.eps_ = 1.0001 * float(reach or needed.max() / 2 or 1.0)
        else:
            self.eps_ = settings.positive("eps", self.eps)
        if self._unit is None and needed.min() > self.eps_:
            raise InputError(f"eps must be at least {needed.min():.3g} for any row to be core")
        self.core_sample_indices_ = np.flatnonzero(needed <= max(self.eps_, needed.min()))
        self.only_just_core_ = spare[self.core_sample_indices_] > self.eps_
        self.index_ = PointIndex(X[self.core_sample_indices_])

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.index_.nearest(X, 1)[0][:, 0] / (self._unit or self.eps_)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        """A row may count neither on itself, nor on a neighbour that is core thanks to it."""
        k = min(2 * self.min_samples, len(self.index_))
        distances, cores = self.index_.nearest(X, k)
        self.noise_ = distances[:, 0] > self.eps_
        lost = self.core_sample_indices_[cores] == np.arange(len(X))[:, None]
        lost |= self.only_just_core_[cores] & (distances <= self.eps_)
        fallback = np.maximum(distances[:, -1:], self.eps_)
        return np.where(lost, fallback, distances).min(axis=1) / self.eps_

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        copy._unit = self.eps_
        return copy


def _last_two(_: np.ndarray, distances: np.ndarray, __: np.ndarray) -> np.ndarray:
    return distances[:, -2:]
