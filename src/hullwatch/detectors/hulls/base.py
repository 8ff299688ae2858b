from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.core.bulk_tail import bulk_p_values, p_values_past_plateau
from hullwatch.core.calibration import benjamini_hochberg
from hullwatch.core.detector import Detector

_ROUNDING = 1e-8  # a row on the boundary must count as inside however its gauge is rounded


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

    @property
    def fixed_rule(self) -> tuple[float, str] | None:
        if self.expansion is None:
            return None
        factor = settings.positive("expansion", self.expansion)
        return factor * (1 + _ROUNDING), f"an expansion of {factor:g}"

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
        """Bounded columns pile gauges up at 1."""
        return p_values_past_plateau(np.where(np.abs(scores - 1) <= _ROUNDING, 1.0, scores), 1.0)

    def _enclosed(self, rows: np.ndarray) -> np.ndarray:
        return rows[~self._strays] if self._strays.any() else rows


def _far_from_the_bulk(X: np.ndarray) -> np.ndarray:
    distances = np.linalg.norm(X - np.median(X, axis=0), axis=1)
    far = benjamini_hochberg(bulk_p_values(distances), 0.05)
    return far & (far.sum() <= len(X) // 3)
