"""The base of the methods that only score the second sample that they were fitted with."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.core.calibration import Calibration
from hullwatch.core.expectations import Expectations, rows_needed
from hullwatch.core.reasons import reasons
from hullwatch.detectors.ratio.base import thinned
from hullwatch.detectors.ratio.comparison import hold_out
from hullwatch.errors import InputError
from hullwatch.numerics.threads import thread_limit
from hullwatch.tables.embedding import Embedding
from hullwatch.tables.frames import as_rows
from hullwatch.tables.profile import Profile
from hullwatch.tables.schema import Names, Schema

_FEWEST_ROWS = 3


@dataclass(eq=False, repr=False, kw_only=True)
class SampleScorer(BaseEstimator, ABC):
    """A method supplies `_fit` on arrays. It has no model of new rows, so it cannot be saved.

    After a fit, `ratios_` and `scores_` hold an entry for each row of the second sample. The
    ratio is the first sample's density over the second's, and the score is higher for anomalies.

    Parameters
    ----------
    scale, ignore, only, category, number, random_state, n_jobs : as for `Detector`.
    """

    scale: bool = True
    ignore: Names = None
    only: Names = None
    category: Names = None
    number: Names = None
    random_state: Any = 0
    n_jobs: int | None = None

    most_rows: ClassVar[int]  # of the second sample, and of the first, which is thinned to fit
    _expectations: Expectations | None = field(default=None, init=False)  # fitted when needed

    @abstractmethod
    def _fit(
        self, top: np.ndarray, bottom: np.ndarray, shown: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The ratio and score of each `bottom` row, of which the first `shown` are the user's."""

    def fit(self, X: Any, y: Any = None, unlabeled: Any = None) -> Self:
        """Judge each row of `unlabeled` against the normal rows `X`. `y` is ignored."""
        if unlabeled is None:
            raise InputError(
                f"{type(self).__name__} only scores a second sample: give `unlabeled`, "
                "or use KuLSIF, which needs none"
            )
        with thread_limit(self.n_jobs):
            normal, others, rng = self._read(X, unlabeled)
            self._judge(normal, others, len(others), rng)
        return self

    def compare(self, reference: Any, table: Any) -> tuple[np.ndarray, np.ndarray]:
        """Scores and p-values of the rows of `table`, against a clean `reference`.

        Part of the reference is hidden in the table, and the p-values are ranks among those rows.
        """
        with thread_limit(self.n_jobs):
            normal, others, rng = self._read(reference, table)
            split = hold_out(normal, self.schema_.n_levels < 0, rng, self.most_rows // 4)
            pooled = np.vstack([others, normal[split.held]])
            held_scores = self._judge(normal[split.kept], pooled, len(others), rng)
        return self.scores_, Calibration.of(held_scores, split.run_length).p_value(self.scores_)

    def explain(self, X: Any) -> list[str]:
        """For each row, a sentence on what is most unusual in it, given the normal rows."""
        check_is_fitted(self, "scores_")
        rows, sample = as_rows(X), self._reason_sample
        with thread_limit(self.n_jobs):
            if self._expectations is None:
                self._expectations = Expectations.of_sample(sample, self.schema_.n_levels, False)
            return reasons(self._expectations, self.schema_, rows, self.schema_.cells(rows), False)

    def _read(self, first: Any, second: Any) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
        name, rng = type(self).__name__, settings.generator(self.random_state)
        normal, others = as_rows(first), as_rows(second)
        if len(normal) < _FEWEST_ROWS:
            raise InputError(f"the normal sample needs {_FEWEST_ROWS} rows, and has {len(normal)}")
        if not len(others):
            raise InputError("the unlabeled sample has no rows")
        if len(others) > self.most_rows:
            raise InputError(
                f"{name} scores at most {self.most_rows:,} rows, not {len(others):,}; "
                "KuLSIF and LogisticRatio take any number"
            )
        self.schema_ = Schema.infer(normal, self.ignore, self.only, self.category, self.number)
        cells = self.schema_.cells(normal)
        self._reason_sample = thinned(cells, rows_needed(self.schema_.n_levels), rng)
        self._expectations = None
        return cells, self.schema_.cells(others, name), rng

    def _judge(
        self, normal: np.ndarray, others: np.ndarray, shown: int, rng: np.random.Generator
    ) -> np.ndarray:
        """Keep the results for the first `shown` of `others`, and return the rest's scores."""
        self.profile_ = profile = Profile.fit(normal, self.schema_.n_levels, self.scale)
        self.embedding_ = Embedding.fit(normal, profile)
        top, bottom = (
            self.embedding_.transform(profile.standardise(cells))
            for cells in (thinned(normal, self.most_rows, rng), others)
        )
        ratios, scores = self._fit(top, bottom, shown)
        scores = scores + (np.ptp(scores) or 1.0) * profile.guard(others, own=False, ranges=True)
        self.ratios_, self.scores_ = ratios[:shown], scores[:shown]
        return scores[shown:]
