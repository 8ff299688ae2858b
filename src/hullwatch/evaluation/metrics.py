"""How well scores or flags match labels. Labels are 1 for an anomaly and 0 for a normal row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hullwatch.core import settings
from hullwatch.errors import InputError
from hullwatch.evaluation.ranking import PARTIAL_RANGE, Ranking


def auroc(y: Any, scores: Any) -> float:
    """The chance that an anomaly outscores a normal row, with a tie counting half.

    >>> auroc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return _ranking(y, scores).auroc()


def average_precision(y: Any, scores: Any) -> float:
    """The share of anomalies among the rows that score at least as high as one, averaged."""
    return _ranking(y, scores).average_precision()


def precision_at_k(y: Any, scores: Any, k: int | None = None) -> float:
    """The share of anomalies among the `k` highest rows; by default, as many as there are."""
    return _ranking(y, scores).precision_at(None if k is None else settings.count("k", k))


def partial_error(
    y: Any, scores: Any, low: float = PARTIAL_RANGE[0], high: float = PARTIAL_RANGE[1]
) -> float:
    """Tax and Duin's error: the share of anomalies missed, integrated over false-alarm rates.

    Lower is better. Over the default range 0 is perfect, and chance is:

    >>> round(partial_error([0, 1], [7, 7]), 5)
    0.32625
    """
    if not 0 <= low < high <= 1:
        raise InputError(f"the range must have 0 <= low < high <= 1, not {low} and {high}")
    return _ranking(y, scores).partial_error(low, high)


def similarity(y: Any, flags: Any) -> float:
    """The OSHULL authors' measure: how near accuracy and recall both are to 1, from 0 to 1."""
    return _alarms(y, flags).similarity()


def recall(y: Any, flags: Any) -> float:
    """The share of the anomalies that are flagged."""
    return _alarms(y, flags).recall()


def false_alarm_rate(y: Any, flags: Any) -> float:
    """The share of the normal rows that are flagged."""
    return _alarms(y, flags).false_alarm_rate()


@dataclass(frozen=True)
class Alarms:
    """How many rows of each class were flagged."""

    found: int
    anomalies: int
    false: int
    normals: int

    @classmethod
    def of(cls, labels: np.ndarray, flags: np.ndarray) -> "Alarms":
        return cls(*(int(x.sum()) for x in (flags[labels], labels, flags[~labels], ~labels)))

    def resample(self, rng: np.random.Generator) -> "Alarms":
        """As if each class's rows were drawn with replacement."""
        found = rng.binomial(self.anomalies, self.recall())
        false = rng.binomial(self.normals, self.false_alarm_rate())
        return Alarms(found, self.anomalies, false, self.normals)

    def recall(self) -> float:
        return self.found / self.anomalies

    def false_alarm_rate(self) -> float:
        return self.false / self.normals

    def similarity(self) -> float:
        wrong = (self.anomalies - self.found + self.false) / (self.anomalies + self.normals)
        return float(1 - np.hypot(wrong, 1 - self.recall()) / np.sqrt(2))


def _ranking(y: Any, scores: Any) -> Ranking:
    labels, values = _labels(y), np.asarray(scores)
    if values.shape != labels.shape or values.dtype.kind not in "biuf" or np.isnan(values).any():
        raise InputError(f"scores must be {len(labels)} numbers, one for each label, with no NaN")
    return Ranking.of(labels, values.astype(float))


def _alarms(y: Any, flags: Any) -> Alarms:
    labels, flags = _labels(y), _binary("flags", flags)
    if flags.shape != labels.shape:
        raise InputError(f"there are {len(labels)} labels, but {len(flags)} flags")
    return Alarms.of(labels, flags)


def _labels(y: Any) -> np.ndarray:
    labels = _binary("y", y)
    if labels.all() or not labels.any():
        raise InputError("y must hold both anomalies (1) and normal rows (0)")
    return labels


def _binary(name: str, given: Any) -> np.ndarray:
    values = np.asarray(given)
    if values.ndim != 1 or not ((values == 0) | (values == 1)).all():
        raise InputError(f"{name} must be 1 or True for an anomaly, and 0 or False otherwise")
    return values.astype(bool)
