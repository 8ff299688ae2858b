"""From out-of-sample scores of normal rows to p-values and thresholds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

SMALLEST_P = 1e-300


@dataclass(frozen=True, eq=False)
class Calibration:
    """Conformal p-values, interpolated between ranks and continued by a tail beyond the last.

    A fresh row beats the i-th highest of n scores with probability i / (n + 1). Interpolating
    makes the rate right even for n = 30, where the plain rule could only offer 3.2% or 6.5%.

    >>> Calibration(np.arange(1.0, 100.0)).threshold(0.05)
    95.0
    """

    scores: np.ndarray  # rising
    run_length: float = 1.0  # how many serially dependent rows are worth one independent one

    @classmethod
    def of(cls, scores: np.ndarray, run_length: float = 1.0) -> "Calibration":
        # Nudged, so that a new row that ties with these stays normal however it is rounded.
        return cls(np.sort(scores + 1e-9 * np.abs(scores)), run_length)

    def p_value(self, scores: np.ndarray) -> np.ndarray:
        known, n = self.scores, len(self.scores)
        below = known.searchsorted(scores)
        lower, upper = known[np.maximum(below - 1, 0)], known[np.minimum(below, n - 1)]
        with np.errstate(all="ignore"):
            rank = n - below + (upper - scores) / (upper - lower)
            scale, shape = self._tail
            survival = (1 + shape * (scores - known[-1]) / scale) ** (-1 / shape)
        p = np.where(below == n, self._chance(1) * survival, self._chance(rank))
        return np.where(below == 0, 1.0, np.maximum(p, SMALLEST_P))

    def threshold(self, rate: float) -> float:
        """The score that fresh normal rows exceed at this rate."""
        n, last = len(self.scores), self._chance(1)
        if rate < last:
            scale, shape = self._tail
            return float(self.scores[-1] + scale * ((rate / last) ** -shape - 1) / shape)
        rank = rate * (n + self.run_length) - self.run_length + 1
        return float(np.interp(round(n - rank, 9), np.arange(n), self.scores))

    def _chance(self, rank: np.ndarray | float) -> np.ndarray | float:
        """Of a fresh row beating the score with this rank from the top."""
        return (rank + self.run_length - 1) / (len(self.scores) + self.run_length)

    @cached_property
    def _tail(self) -> tuple[float, float]:
        """Scale and shape of a generalised Pareto tail that starts at the highest score."""
        n = len(self.scores)
        k = int(np.clip(2 * np.sqrt(n * self.run_length), 1, max(n // 2, 1)))
        k = max(k, n - self.scores.searchsorted(self.scores[-1]))  # reach below a tie at the top
        excesses = self.scores[n - k :] - self.scores[max(n - k - 1, 0)]
        if not excesses.any():
            return 1e-9 * (abs(self.scores[-1]) or 1.0), 1.0
        # Probability-weighted moments, which run low in small samples; never below exponential.
        mean, weighted = excesses.mean(), (excesses * (1 - (np.arange(k) + 0.65) / k)).mean()
        worth = k / self.run_length
        shape = 2 - mean / max(mean - 2 * weighted, 1e-9 * mean) + 0.4 / np.sqrt(worth)
        shape = np.clip(shape, 0, 0.9) * worth / (worth + 5)
        # The 1 / worth is the doubt about the scale, which thickens the tail that one expects.
        return float(mean * (1 - shape) + shape * excesses[-1]), float(shape + 1 / (worth + 2))


def training_quantile(scores: np.ndarray, rate: float) -> float:
    """The cut-off of Katz et al.: it leaves floor(rate * n) training scores above it."""
    rank = len(scores) - int(rate * len(scores) + 1e-9) - 1
    return float(np.partition(scores, rank)[rank])


def benjamini_hochberg(p_values: np.ndarray, fdr: float) -> np.ndarray:
    """Flag as many rows as possible, such that a share `fdr` of them is expected to be false."""
    small = np.sort(p_values[p_values <= fdr])
    passing = small[small <= fdr * np.arange(1, len(small) + 1) / max(len(p_values), 1)]
    return p_values <= passing.max(initial=-1.0)
