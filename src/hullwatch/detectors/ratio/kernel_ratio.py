"""The base of the methods whose ratio is built from Gaussian bumps."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from hullwatch.detectors.ratio import bumps
from hullwatch.detectors.ratio.base import RatioDetector
from hullwatch.detectors.ratio.bumps import Bumps, heights, unvouched_squares
from hullwatch.numerics.kernels import squared_distances

_SEARCH_ROWS = 3000
_FEWEST_TO_SEARCH = 5


@dataclass(eq=False, repr=False)
class KernelRatio(RatioDetector):
    """A method supplies its coefficients, and its held-out loss for choosing the settings.

    Parameters
    ----------
    bandwidth : the bumps' sigma, in standard deviations unless `scale=False`.
    penalty : the weight of the method's regulariser.
        Both are a number, a list to choose from, or "auto".
    n_centres : the number of bumps, which sit on rows drawn at random.
    """

    bandwidth: float | Sequence[float] | str = "auto"
    penalty: float | Sequence[float] | str = "auto"
    n_centres: int = 100

    _automatic_penalties: ClassVar[tuple[float, ...]] = (1.0, 0.1, 0.01, 0.001)
    _penalty_may_be_zero: ClassVar[bool] = False

    @abstractmethod
    def _solve(
        self, top: np.ndarray, bottom: np.ndarray, centres: np.ndarray, bandwidth: float
    ) -> np.ndarray:
        """The coefficients at `penalty_`, given each bump's height at each sample's rows."""

    @abstractmethod
    def _losses(
        self,
        top: np.ndarray,
        bottom: np.ndarray,
        centres: np.ndarray,
        bandwidth: float,
        penalties: list[float],
    ) -> np.ndarray:
        """For each penalty, the loss on rows that the fit has not seen."""

    def _centres(self, top: np.ndarray, bottom: np.ndarray, size: int) -> np.ndarray:
        return top[:size].copy()

    def _fit_ratio(self, top: np.ndarray, bottom: np.ndarray, rng: np.random.Generator) -> None:
        centres = self._centres(top, bottom, bumps.centre_count(self.n_centres))
        self.bandwidth_, self.penalty_ = self._choose(top, bottom, centres)
        on_top, on_bottom = (
            heights(squared_distances(X, centres), self.bandwidth_) for X in (top, bottom)
        )
        coefficients = self._solve(on_top, on_bottom, centres, self.bandwidth_)
        self.bumps_ = Bumps(centres, coefficients, self.bandwidth_)

    def _choose(
        self, top: np.ndarray, bottom: np.ndarray, centres: np.ndarray
    ) -> tuple[float, float]:
        widths = bumps.bandwidths(self.bandwidth, centres)
        penalties = bumps.candidates(
            "penalty", self.penalty, self._automatic_penalties, self._penalty_may_be_zero
        )
        if len(widths) == len(penalties) == 1 or min(len(top), len(bottom)) < _FEWEST_TO_SEARCH:
            return widths[len(widths) // 4], penalties[len(penalties) // 4]
        squares = [unvouched_squares(X[-_SEARCH_ROWS:], centres) for X in (top, bottom)]

        def losses(width: float) -> np.ndarray:
            on_top, on_bottom = (heights(part, width) for part in squares)
            return self._losses(on_top, on_bottom, centres, width, penalties)

        return bumps.search(losses, widths, penalties, between=isinstance(self.bandwidth, str))

    def _ratio(self, X: np.ndarray) -> np.ndarray:
        return np.maximum(self.bumps_.value(X), 0)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.bumps_.minus_log(X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return self.bumps_.minus_log(X, own=True)

    def _copy_for_refit(self) -> Self:
        return (
            super()._copy_for_refit().set_params(bandwidth=self.bandwidth_, penalty=self.penalty_)
        )
