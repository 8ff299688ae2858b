"""A ranking of labelled rows, reduced to the counts that every ranking metric needs."""

from dataclasses import dataclass

import numpy as np

PARTIAL_RANGE = (0.05, 0.5)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Anomalies and normal rows in each group of tied scores, from the highest score down.

    Normal rows with no anomaly between them count as one group, which changes no metric. So a
    bootstrap resample costs a draw for each anomaly, however many normal rows there are.
    """

    anomalies: np.ndarray
    normals: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, scores: np.ndarray) -> "Ranking":
        tie = np.unique(-scores, return_inverse=True)[1]
        has_anomaly = np.bincount(tie, labels) > 0
        starts = has_anomaly | np.append(True, has_anomaly[:-1])
        group = (np.cumsum(starts) - 1)[tie]
        return cls(np.bincount(group, labels), np.bincount(group, ~labels))

    def resample(self, rng: np.random.Generator) -> "Ranking":
        """As if each class's rows were drawn with replacement."""
        anomalies, normals = (
            rng.multinomial(round(counts.sum()), counts / counts.sum())
            for counts in (self.anomalies, self.normals)
        )
        kept = anomalies + normals > 0
        return Ranking(anomalies[kept], normals[kept])

    def auroc(self) -> float:
        return 1 - self.partial_error(0, 1)

    def average_precision(self) -> float:
        found = self.anomalies.cumsum()
        return float(self.anomalies @ (found / (found + self.normals.cumsum())) / found[-1])

    def precision_at(self, k: int | None) -> float:
        """Ties at the cut count in proportion, as they would on average if broken at random."""
        found, seen = _from_zero(self.anomalies), _from_zero(self.anomalies + self.normals)
        cut = found[-1] if k is None else min(k, seen[-1])
        return float(np.interp(cut, seen, found) / cut)

    def partial_error(self, low: float, high: float) -> float:
        """The area above the ROC curve, between two false-alarm rates."""
        false_alarms = _from_zero(self.normals) / self.normals.sum()
        missed = 1 - _from_zero(self.anomalies) / self.anomalies.sum()
        within = false_alarms.clip(low, high)
        middles = (within[:-1] + within[1:]) / 2
        return float(np.diff(within) @ np.interp(middles, false_alarms, missed))


def _from_zero(counts: np.ndarray) -> np.ndarray:
    return np.append(0, counts.cumsum())
