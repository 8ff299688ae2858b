"""Which rows a detector learns from, which it is judged on, and one timed run of the two."""

import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from hullwatch.auto.tasks import scan
from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.errors import InputError
from hullwatch.evaluation.labels import Labels
from hullwatch.evaluation.metrics import Alarms
from hullwatch.evaluation.ranking import Ranking
from hullwatch.tables.frames import Rows

_WARM_UP_ROWS = 200


class Outcome(NamedTuple):
    ranking: Ranking
    alarms: Alarms
    seconds: float


@dataclass(frozen=True, eq=False)
class Trial:
    train: Rows | None  # None: the test rows are scanned, with no clean reference
    test: Rows
    judged: np.ndarray  # which of the test rows have a label
    is_anomaly: np.ndarray  # of those

    @classmethod
    def whole(cls, rows: Rows, labels: Labels, reference: Rows | None) -> "Trial":
        judged = labels.is_anomaly | labels.is_normal
        return cls(reference, rows, judged, labels.is_anomaly[judged])

    @classmethod
    def split(
        cls, rows: Rows, labels: Labels, train_size: float, rng: np.random.Generator | None
    ) -> "Trial":
        """Train on some normal rows, the first ones if there is no `rng`, and test on the rest."""
        normal = np.flatnonzero(labels.is_normal)
        size = _n_train(train_size, len(normal))
        # In the table's own order, from which identifiers and serial dependence are recognised.
        train = np.sort(rng.choice(normal, size, replace=False)) if rng else normal[:size]
        test = np.setdiff1d(np.flatnonzero(labels.is_anomaly | labels.is_normal), train)
        judged = np.ones(len(test), bool)
        return cls(rows.take(train), rows.take(test), judged, labels.is_anomaly[test])

    def run(self, detector: Detector, rate: float) -> Outcome:
        start = time.perf_counter()
        scores, flags = self._verdicts(clone(detector), rate)
        seconds = time.perf_counter() - start
        ranking = Ranking.of(self.is_anomaly, scores[self.judged])
        return Outcome(ranking, Alarms.of(self.is_anomaly, flags[self.judged]), seconds)

    def warm_up(self, detector: Detector) -> None:
        """Load compiled code on a few rows, so that its time is not charged to the detector."""
        rows = self.test if self.train is None else self.train
        few, model = rows.take(np.arange(min(len(rows), _WARM_UP_ROWS))), clone(detector)
        with suppress(InputError), warnings.catch_warnings(action="ignore"):
            if self.train is None:
                scan(few, model)
            elif isinstance(model, Detector):
                model.fit_scores(few)  # calibration would only run the same code again
                model.anomaly_score(few)
            else:
                model.compare(few, few)

    def _verdicts(self, model: Detector, rate: float) -> tuple[np.ndarray, np.ndarray]:
        if self.train is None:
            found = scan(self.test, model, false_alarm_rate=rate)
            return found.scores, found.anomalies
        scores, p_values = model.compare(self.train, self.test)
        # A method that only scores its own second sample has p-values, but no threshold.
        return scores, model.flag(scores) if isinstance(model, Detector) else p_values < rate


def _n_train(train_size: float, n_normal: int) -> int:
    if isinstance(train_size, Integral):
        size = settings.count("train_size", train_size)
    else:
        size = int(settings.share("train_size", train_size) * n_normal)
    if not 3 <= size < n_normal:
        raise InputError(
            f"cannot train on {size} of {n_normal} normal rows: "
            "3 or more are needed, and one must be left to test"
        )
    return size
