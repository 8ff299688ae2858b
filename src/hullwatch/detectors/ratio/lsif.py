from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.ratio.convergence import Certified
from hullwatch.detectors.ratio.kernel_ratio import KernelRatio
from hullwatch.numerics.least_squares_ratio import moments
from hullwatch.numerics.nonnegative_qp import nonnegative_qp

_FOLDS = 5


@dataclass(eq=False, repr=False)
class LSIF(Certified, KernelRatio):
    """Least-squares importance fitting (Kanamori, Hido and Sugiyama, 2009).

    The coefficients are kept non-negative, and the `penalty` is on their sum, so that few bumps
    remain. Five-fold cross-validation chooses it and the bandwidth. See also `KernelRatio`.

    Parameters
    ----------
    ridge : added to the quadratic term. Without it, a bump that the second sample never
        reaches would grow without bound.
    max_iter : the most steps of the active-set solver.

    >>> rng = np.random.default_rng(0)
    >>> narrow, wide = rng.normal(0, 1, (2000, 1)), rng.normal(0, 2, (2000, 1))
    >>> LSIF().fit(narrow, unlabeled=wide).ratio([[0], [5]]).round()
    array([2., 0.])
    """

    ridge: float = 1e-3
    max_iter: int = 10_000

    _automatic_penalties: ClassVar[tuple[float, ...]] = (0.03, 0.003, 0.0)
    _penalty_may_be_zero: ClassVar[bool] = True

    def _solve(
        self, top: np.ndarray, bottom: np.ndarray, centres: np.ndarray, bandwidth: float
    ) -> np.ndarray:
        H, h = moments(top, bottom)
        ridge = settings.positive("ridge", self.ridge)
        max_iter = settings.count("max_iter", self.max_iter)
        return self._accept(nonnegative_qp(H, h - self.penalty_, ridge, max_iter))

    def _losses(
        self,
        top: np.ndarray,
        bottom: np.ndarray,
        centres: np.ndarray,
        bandwidth: float,
        penalties: list[float],
    ) -> np.ndarray:
        ridge = settings.positive("ridge", self.ridge)
        held = [moments(top[k::_FOLDS], bottom[k::_FOLDS]) for k in range(_FOLDS)]
        H_sum, h_sum = map(sum, zip(*held, strict=True))
        losses = np.zeros(len(penalties))
        for H_held, h_held in held:
            H, h = (H_sum - H_held) / (_FOLDS - 1), (h_sum - h_held) / (_FOLDS - 1)
            for k, penalty in enumerate(penalties):
                x = nonnegative_qp(H, h - penalty, ridge).x
                losses[k] += x @ H_held @ x / 2 - h_held @ x
        return losses / _FOLDS
