from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.ratio.kernel_ratio import KernelRatio
from hullwatch.errors import InputError
from hullwatch.numerics.least_squares_ratio import left_out_losses, moments, ridge_solve


@dataclass(eq=False, repr=False)
class ULSIF(KernelRatio):
    """Unconstrained least-squares importance fitting (Kanamori, Hido and Sugiyama, 2009).

    One ridge solve, with negative coefficients set to zero. The bandwidth and the ridge
    `penalty` minimise the leave-one-out loss, which has a closed form. See `KernelRatio` for the
    parameters.

    >>> rng = np.random.default_rng(0)
    >>> narrow, wide = rng.normal(0, 1, (2000, 1)), rng.normal(0, 2, (2000, 1))
    >>> ULSIF().fit(narrow, unlabeled=wide).ratio([[0], [5]]).round()
    array([2., 0.])
    """

    def _mixing(self) -> float:
        return 0.0

    def _solve(
        self, top: np.ndarray, bottom: np.ndarray, centres: np.ndarray, bandwidth: float
    ) -> np.ndarray:
        H, h = moments(top, bottom, self._mixing())
        x = np.maximum(ridge_solve(H, h, self.penalty_), 0)
        self.divergence_ = float(h @ x - x @ H @ x / 2 - 0.5)
        return x

    def _losses(
        self,
        top: np.ndarray,
        bottom: np.ndarray,
        centres: np.ndarray,
        bandwidth: float,
        penalties: list[float],
    ) -> np.ndarray:
        return left_out_losses(top, bottom, self._mixing(), penalties, clip=True)


@dataclass(eq=False, repr=False)
class RuLSIF(ULSIF):
    """ULSIF for the relative ratio p / (alpha p + (1 - alpha) q) (Yamada et al., 2013).

    That never exceeds 1 / alpha, so it stays smooth where the second sample q is thin.
    `divergence_` is the relative Pearson divergence between the samples. The settings are chosen
    by exact leave-one-out, where the paper uses five folds.

    Parameters
    ----------
    alpha : the first sample's share of the denominator, from 0 (ULSIF) to below 1.

    >>> rng = np.random.default_rng(0)
    >>> here, there = rng.normal(0, 1, (1000, 1)), rng.normal(9, 1, (1000, 1))
    >>> RuLSIF(alpha=0.5).fit(here, unlabeled=there).ratio([[0], [9]]).round()
    array([2., 0.])
    """

    alpha: float = 0.1

    def _mixing(self) -> float:
        if settings.positive("alpha", self.alpha, or_zero=True) >= 1:
            raise InputError(f"alpha must be below 1, not {self.alpha!r}")
        return float(self.alpha)
