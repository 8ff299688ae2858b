from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hullwatch.core import settings
from hullwatch.core.bulk_tail import bulk_p_values
from hullwatch.core.calibration import benjamini_hochberg
from hullwatch.core.detector import Detector

_ROUNDING = 1e-8  # a row on the boundary must count as inside however its gauge is rounded
_ENOUGH_OUTSIDE = 100  # rows, to fit a tail to them alone


@dataclass(eq=False, repr=False, kw_only=True)
class HullDetector(Detector):
    """The score is a gauge: the factor by which a hull must grow about its centre to reach a row.

    Parameters
    ----------
    expansion : flag the rows outside the hull scaled by this factor, as the papers do; 1 is the
        hull itself. By default the factor is the one that gives `false_alarm_rate`.
    """

    expansion: float | None = None

    @abstractmethod
    def _fit_hull(self, X: np.ndarray, rng: np.random.Generator) -> None:
        """Enclose all these rows."""

    @abstractmethod
    def _left_out_gauges(self, X: np.ndarray) -> np.ndarray:
        """The gauge of each enclosed row in the hull of the others."""

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.expansion is not None:
            settings.positive("expansion", self.expansion)
        return super().fit(X, y)._set_threshold()

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        # One stray row stretches a hull without limit, and two of them vouch for each other.
        self._strays = _far_from_the_bulk(X) if self.contaminated else np.zeros(len(X), bool)
        self._fit_hull(self._enclosed(X), rng)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        scores = np.empty(len(X))
        scores[~self._strays] = self._left_out_gauges(self._enclosed(X))
        if self._strays.any():
            scores[self._strays] = self._score(X[self._strays])
        return scores

    def _bulk_p_values(self, scores: np.ndarray) -> np.ndarray:
        """Bounded columns pile gauges up at 1, which would pass for the end of a short tail. So
        where enough rows are outside the hull, a row must also stand out among those."""
        scores = np.where(np.abs(scores - 1) <= _ROUNDING, 1.0, scores)
        p_values = bulk_p_values(scores)
        if (outside := np.count_nonzero(scores > 1)) < _ENOUGH_OUTSIDE:
            return p_values
        among_outside = bulk_p_values(np.maximum(scores, 1))
        return np.maximum(p_values, np.where(scores > 1, among_outside, outside / len(scores)))

    def _enclosed(self, rows: np.ndarray) -> np.ndarray:
        return rows[~self._strays] if self._strays.any() else rows

    def _set_threshold(self) -> Self:
        if self.expansion is None:
            self.threshold_ = self.threshold(self.false_alarm_rate)
        else:
            self.threshold_ = self.expansion * (1 + _ROUNDING)
        return self


def _far_from_the_bulk(X: np.ndarray) -> np.ndarray:
    distances = np.linalg.norm(X - np.median(X, axis=0), axis=1)
    far = benjamini_hochberg(bulk_p_values(distances), 0.05)
    return far & (far.sum() <= len(X) // 3)
