"""The base class that turns a fit and a score into the whole detector contract."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, OutlierMixin, clone
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import folds, model_file, settings
from hullwatch.core.bulk_tail import bulk_p_values
from hullwatch.core.calibration import Calibration, benjamini_hochberg, training_quantile
from hullwatch.core.expectations import Expectations, rows_needed
from hullwatch.core.reasons import reasons
from hullwatch.core.sample import Sample
from hullwatch.core.serial import serial_memory
from hullwatch.errors import InputError
from hullwatch.numerics import progress
from hullwatch.numerics.threads import thread_limit
from hullwatch.tables.direction import OneSided
from hullwatch.tables.embedding import Embedding
from hullwatch.tables.frames import Rows, as_rows
from hullwatch.tables.profile import Profile
from hullwatch.tables.schema import Names, Schema

_FEWEST_ROWS = 3


@dataclass(eq=False, repr=False, kw_only=True)
class Detector(OutlierMixin, BaseEstimator, ABC):
    """A method supplies `_fit` and `_score` on arrays; its parameters are its dataclass fields.

    Parameters
    ----------
    false_alarm_rate : the share of fresh normal rows that `is_anomaly` should flag.
    threshold_rule : "conformal", or "quantile" for the plain training quantile of Katz et al.
    contaminated : the training rows may hold anomalies, which must not raise the threshold.
    direction : "high" or "low" by column, where only that side is of concern.
    scale : standardise numbers, so that their units and offsets do not matter.
    ignore, only, category, number : columns, by name or position, whose role to overrule.
    random_state : a seed; None draws a fresh one.
    n_jobs : the number of threads; all cores by default. It never changes a result.
    """

    false_alarm_rate: float = 0.01
    threshold_rule: str = "conformal"
    contaminated: bool = False
    direction: Mapping[str, str] | None = None
    scale: bool = True
    ignore: Names = None
    only: Names = None
    category: Names = None
    number: Names = None
    random_state: Any = 0
    n_jobs: int | None = None

    saturates: ClassVar[bool] = False  # the score stops growing, so it needs the range guard
    takes_labels: ClassVar[bool] = False  # `_fit` accepts `anomalies`, the rows that y marks
    leaves_out_fairly: ClassVar[bool] = True  # `_leave_one_out` is close enough to calibrate on

    @abstractmethod
    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        """Learn from the `_features` of the normal rows, and any `Sample.extras` as keywords."""

    @abstractmethod
    def _score(self, X: np.ndarray) -> np.ndarray:
        """The method's own score of new rows: finite, and higher for anomalies."""

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        """Each training row's score as if it were left out, where that is cheap."""
        return None

    def _features(self, cells: np.ndarray) -> np.ndarray:
        """What the method sees of a table: by default, points with no holes."""
        return self.embedding_.transform(self.profile_.standardise(cells))

    def _bulk_p_values(self, scores: np.ndarray) -> np.ndarray:
        """P-values for the scores of training rows, of which some may be anomalies."""
        return bulk_p_values(scores)

    def _suspect(self) -> int | None:
        """The column of the cells that the method is about, if it is about one."""
        return None

    def _copy_for_refit(self) -> Self:
        """An unfitted copy for calibration. It may inherit whatever took a search to find."""
        return clone(self)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what is normal from a table or a file, and set the threshold.

        `y` is 1 for a known anomaly; methods that take no labels ignore it.
        """
        return self._fit_table(X, y)

    def fit_scores(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Fit without setting a threshold, as `scan` does: the rows' own scores and p-values."""
        with thread_limit(self.n_jobs):
            self._learn(as_rows(X))
        return self.training_scores_, self._bulk_p_values(self.training_scores_)

    def compare(self, reference: Any, table: Any) -> tuple[np.ndarray, np.ndarray]:
        """Fit on a clean `reference`, and return the scores and p-values of `table`."""
        scores = self.fit(reference).anomaly_score(table)
        return scores, self.calibration_.p_value(scores)

    def anomaly_score(self, X: Any) -> np.ndarray:
        """One score a row: higher is more anomalous."""
        check_is_fitted(self)
        progress.stage("scoring")
        with thread_limit(self.n_jobs):
            return self._score_cells(self._cells(as_rows(X)))

    def p_value(self, X: Any) -> np.ndarray:
        """For each row, the chance that a normal row scores at least as high."""
        scores = self.anomaly_score(X)
        return self.calibration_.p_value(scores)

    def is_anomaly(
        self, X: Any, *, false_alarm_rate: float | None = None, fdr: float | None = None
    ) -> np.ndarray:
        """Flag rows at the model's false-alarm rate, at another, or at a false discovery rate."""
        return self.flag(self.anomaly_score(X), false_alarm_rate=false_alarm_rate, fdr=fdr)

    def flag(
        self, scores: np.ndarray, *, false_alarm_rate: float | None = None, fdr: float | None = None
    ) -> np.ndarray:
        """`is_anomaly`, for scores already at hand."""
        settings.one_rate(false_alarm_rate, fdr)
        if fdr is not None:
            return benjamini_hochberg(self.calibration_.p_value(scores), fdr)
        return scores > (self.threshold(false_alarm_rate) if false_alarm_rate else self.threshold_)

    def threshold(self, false_alarm_rate: float) -> float:
        """The score above which rows are flagged at this rate."""
        settings.share("false_alarm_rate", false_alarm_rate)
        if self.threshold_rule == "quantile":
            return training_quantile(self.training_scores_, false_alarm_rate)
        return self.calibration_.threshold(false_alarm_rate)

    def explain(self, X: Any, *, training: bool = False) -> list[str]:
        """For each row, a sentence on what is most unusual in it, in the table's own terms.

        Say `training` if the model was fitted on these rows, so that none vouches for itself.
        """
        check_is_fitted(self)
        progress.stage("explaining")
        rows = as_rows(X)
        cells = self._cells(rows)
        return reasons(self.expectations_, self.schema_, rows, cells, training, self._suspect())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a model file, atomically and without pickle. `hullwatch.load` reads it."""
        check_is_fitted(self)
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        model_file.save(self, fitted | {"expectations_": self.expectations_}, path)

    def score_samples(self, X: Any) -> np.ndarray:
        """Minus `anomaly_score`, as scikit-learn has it."""
        return -self.anomaly_score(X)

    def decision_function(self, X: Any) -> np.ndarray:
        """Negative for anomalies."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> np.ndarray:
        """-1 for an anomaly and +1 for a normal row."""
        return np.where(self.is_anomaly(X), -1, 1)

    @property
    def fixed_rule(self) -> tuple[float, str] | None:
        """A threshold that the parameters set in place of a rate, and its description."""
        return None

    @property
    def offset_(self) -> float:
        return -self.threshold_

    @property
    def n_features_in_(self) -> int:
        return len(self.schema_.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        if not self.schema_.named:
            raise AttributeError("the training columns had no names")
        return np.array([column.name for column in self.schema_.columns], dtype=object)

    @cached_property
    def expectations_(self) -> Expectations:
        """The model behind the reasons. It is fitted when first needed, as many fits never do."""
        return Expectations.of_sample(self._reason_sample, self.schema_.n_levels, self.contaminated)

    def __sklearn_is_fitted__(self) -> bool:
        return "training_scores_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit_table(self, X: Any, y: Any, sample_weight: Any = None, unlabeled: Any = None) -> Self:
        """`fit`, for the methods whose own `fit` takes more arguments."""
        with thread_limit(self.n_jobs):
            sample, left_out, rng = self._learn(as_rows(X), y, sample_weight, unlabeled)
            progress.stage("calibrating")
            self.calibration_ = self._calibrate(sample, left_out, rng)
        return self._set_threshold()

    def _set_threshold(self) -> Self:
        rule = self.fixed_rule
        self.threshold_ = rule[0] if rule else self.threshold(self.false_alarm_rate)
        return self

    def _learn(
        self, rows: Rows, y: Any = None, sample_weight: Any = None, unlabeled: Any = None
    ) -> tuple[Sample, np.ndarray | None, np.random.Generator]:
        """All of a fit but calibration. Also returns scores fit to calibrate on, if it has any."""
        settings.share("false_alarm_rate", self.false_alarm_rate)
        settings.choice("threshold_rule", self.threshold_rule, ["conformal", "quantile"])
        _require_size(rows.source, *rows.data.shape)
        for name in vars(self).keys() - self.get_params(deep=False).keys():
            if name.endswith("_"):
                delattr(self, name)
        progress.stage("fitting")
        rng = settings.generator(self.random_state)
        self.schema_ = Schema.infer(rows, self.ignore, self.only, self.category, self.number)
        all_cells = self.schema_.cells(rows)
        self.one_sided_ = None
        if self.direction:
            self.one_sided_ = OneSided.fit(all_cells, self.schema_, self.direction)
            all_cells = self.one_sided_.fold(all_cells)
        others = None if unlabeled is None else self._cells(as_rows(unlabeled))
        sample = Sample.split(all_cells, y if self.takes_labels else None, sample_weight, others)
        cells = sample.cells
        _require_size(f"the normal part of {rows.source}", *cells.shape)

        X = self._fit_sample(sample, rng)
        progress.stage("ranking")
        left_out = self._leave_one_out(X)
        scores = self._score(X) if left_out is None else left_out
        spread = np.quantile(scores, 0.99, method="lower") - scores.min()
        self.guard_unit_ = float(spread or np.ptp(scores) or 1.0)
        self.training_scores_ = guarded = self._guarded(scores, cells, own=True)
        if sample.rows is not None:
            self.training_scores_ = self._score_cells(all_cells)
            self.training_scores_[sample.rows] = guarded
        if "expectations_" not in vars(self):
            size = min(len(cells), rows_needed(self.schema_.n_levels))
            self._reason_sample = cells.take(rng.choice(len(cells), size, replace=False), axis=0)
        # A row makes its own level less rare, which leaving it out of the method cannot undo.
        fair = left_out is not None and self.leaves_out_fairly and not self.embedding_.crowded.any()
        return sample, left_out if fair else None, rng

    def _fit_sample(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        self.profile_ = Profile.fit(sample.cells, self.schema_.n_levels, self.scale)
        self.embedding_ = Embedding.fit(sample.cells, self.profile_)
        X = self._features(self.profile_.reined_in(sample.cells))
        self._fit(X, rng, **sample.extras(self._features))
        return X

    def _calibrate(
        self, sample: Sample, left_out: np.ndarray | None, rng: np.random.Generator
    ) -> Calibration:
        cells, (n, d), numbers = sample.cells, sample.cells.shape, self.profile_.is_number
        memory, run_length = serial_memory(cells, numbers), 1.0
        if memory:
            cells, scores = self._held_out(sample, folds.block_folds(n, memory), rng)
            run_length = max(1.0, memory / 4 * len(scores) / n)
        elif (groups := folds.copied_rows(cells, numbers)) is not None:
            cells, scores = self._held_out(sample, folds.random_folds(groups, rng), rng)
            run_length = max(1.0, float(np.median(np.bincount(groups))))
        elif left_out is not None and n >= 56 * np.sqrt(d):  # fewer rows each sway the scaling
            scores = left_out
        else:
            cells, scores = self._held_out(sample, folds.random_folds(np.arange(n), rng), rng)
        if scores is not left_out and len(np.unique(self.training_scores_)) < n / 2:
            # Where rows tie, a refit's slightly lower scores would put a whole level above the bar.
            ranks = scores.argsort().argsort()
            scores = np.maximum(scores, np.sort(self._score(self._features(cells)))[ranks])
        guard, sound = self.profile_.guard_as_if_fresh(cells, self.saturates)
        scores = (scores + self.guard_unit_ * guard)[sound if sound.mean() > 0.5 else slice(None)]
        return self._calibration_from(scores, run_length)

    def _calibration_from(self, scores: np.ndarray, run_length: float = 1.0) -> Calibration:
        if self.contaminated:
            # A series' excursions would pass for anomalies, so there only the clearest go.
            fdr = 0.05 if run_length == 1 else 1e-4
            scores = scores[~benjamini_hochberg(self._bulk_p_values(scores), fdr)]
        return Calibration.of(scores, run_length)

    def _held_out(
        self, sample: Sample, splits: Iterable[folds.Fold], rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cells of the rows held out, and their scores by refits."""
        cells, scores = [], []
        for kept, held in splits:
            copy = self._copy_for_fold(kept, len(sample.cells))
            copy.schema_ = self.schema_
            copy._fit_sample(sample.fold(kept, held), rng)
            cells.append(sample.cells[held])
            scores.append(copy._score(copy._features(cells[-1])))
        return np.vstack(cells), np.concatenate(scores)

    def _copy_for_fold(self, kept: np.ndarray, n: int) -> Self:
        """`_copy_for_refit`, for a method that must know which of the `n` rows are kept."""
        return self._copy_for_refit()

    def _cells(self, rows: Rows) -> np.ndarray:
        cells = self.schema_.cells(rows, type(self).__name__)
        return self.one_sided_.fold(cells) if self.one_sided_ else cells

    def _score_cells(self, cells: np.ndarray) -> np.ndarray:
        if not len(cells):
            return np.empty(0)
        return self._guarded(self._score(self._features(cells)), cells, own=False)

    def _guarded(self, scores: np.ndarray, cells: np.ndarray, own: bool) -> np.ndarray:
        return scores + self.guard_unit_ * self.profile_.guard(cells, own, self.saturates)


def _require_size(source: str, n: int, d: int) -> None:
    if d == 0 and n > 0:
        raise InputError(
            f"{source} has 0 feature(s) (shape=({n}, 0)) while a minimum of 1 is required."
        )
    if n < _FEWEST_ROWS:
        held = ["no rows", "only one row (1 sample)", "only two rows"][n]
        raise InputError(
            f"{source} has {held}; at least {_FEWEST_ROWS} are needed, and 30 or more are better"
        )
