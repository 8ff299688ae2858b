from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.ratio.convergence import Certified
from hullwatch.detectors.ratio.kernel_ratio import KernelRatio
from hullwatch.numerics.mixing_weights import mixing_weights

_FOLDS = 3
_SEARCH_TOL = 0.03


@dataclass(eq=False, repr=False)
class KLIEP(Certified, KernelRatio):
    """The Kullback-Leibler importance estimation procedure (Sugiyama et al., 2008).

    Maximises the mean log ratio over the first sample, while the ratio averages 1 over the
    second. The held-out likelihood chooses the bandwidth. See also `KernelRatio`.

    Parameters
    ----------
    penalty : added to each bump's mean height over the second sample, so that a bump which that
        sample misses stays bounded. 0 gives the paper's program.
    tol, max_iter : the duality gap at which Newton's method stops, and its most steps.

    >>> rng = np.random.default_rng(0)
    >>> narrow, wide = rng.normal(0, 1, (2000, 1)), rng.normal(0, 2, (2000, 1))
    >>> KLIEP().fit(narrow, unlabeled=wide).ratio([[0], [5]]).round()
    array([2., 0.])
    """

    tol: float = 1e-7
    max_iter: int = 200

    _automatic_penalties: ClassVar[tuple[float, ...]] = (0.001,)
    _penalty_may_be_zero: ClassVar[bool] = True

    def _solve(
        self, top: np.ndarray, bottom: np.ndarray, centres: np.ndarray, bandwidth: float
    ) -> np.ndarray:
        masses = bottom.mean(axis=0) + self.penalty_
        tol, max_iter = (
            settings.positive("tol", self.tol),
            settings.count("max_iter", self.max_iter),
        )
        return self._accept(mixing_weights(top / masses, tol, max_iter)) / masses

    def _losses(
        self,
        top: np.ndarray,
        bottom: np.ndarray,
        centres: np.ndarray,
        bandwidth: float,
        penalties: list[float],
    ) -> np.ndarray:
        losses, shares = np.zeros(len(penalties)), None
        for fold in range(_FOLDS):
            held = slice(fold, None, _FOLDS)
            kept_top, means = np.delete(top, held, 0), np.delete(bottom, held, 0).mean(axis=0)
            for k, penalty in enumerate(penalties):
                masses = means + penalty
                shares = mixing_weights(kept_top / masses, _SEARCH_TOL, 20, shares).x
                x = shares / masses
                losses[k] += (bottom[held] @ x).mean() - np.log(top[held] @ x).mean()
        return losses / _FOLDS
