"""What the ratio detectors share: a second sample, or a synthetic one in its place."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.core.calibration import Calibration
from hullwatch.core.detector import Detector
from hullwatch.core.sample import Sample
from hullwatch.detectors.ratio.comparison import hold_out
from hullwatch.numerics.threads import thread_limit
from hullwatch.tables.frames import as_rows

_BLUR = 0.3, 3.0  # in standard deviations


@dataclass(eq=False, repr=False, kw_only=True)
class RatioDetector(Detector):
    """Scores a row by minus the log of the ratio of two densities, normal over unlabeled.

    Parameters
    ----------
    max_samples : a larger sample is thinned at random to this many rows.
    """

    max_samples: int = 20_000

    saturates: ClassVar[bool] = True
    leaves_out_fairly: ClassVar[bool] = False
    _background_rows: ClassVar[tuple[int, int]] = 300, 2000  # the fewest and the most
    # For a refit: the full fit's seed, and where each of its rows is now, or -1.
    _inherited: tuple[int, np.ndarray] | None = field(default=None, init=False)

    @abstractmethod
    def _fit_ratio(self, top: np.ndarray, bottom: np.ndarray, rng: np.random.Generator) -> None:
        """Learn the density of `top` over that of `bottom`. Both are in random order."""

    @abstractmethod
    def _ratio(self, X: np.ndarray) -> np.ndarray:
        """The fitted ratio at each row."""

    def fit(self, X: Any, y: Any = None, unlabeled: Any = None) -> Self:
        """Learn how much likelier a row is among the normal rows `X` than among `unlabeled`.

        Without `unlabeled`, blurred copies of `X` stand in for it. `y` is ignored.
        """
        return self._fit_table(X, y, unlabeled=unlabeled)

    def ratio(self, X: Any) -> np.ndarray:
        """The density of `fit`'s first sample over that of `unlabeled`, at each row.

        It is small for an anomaly. For covariate shift, the rows to be weighted are the second
        sample: `fit(target, unlabeled=source).ratio(source)`.
        """
        check_is_fitted(self)
        with thread_limit(self.n_jobs):
            cells = self._cells(as_rows(X))
            return self._ratio(self._features(cells)) if len(cells) else np.empty(0)

    def compare(self, reference: Any, table: Any) -> tuple[np.ndarray, np.ndarray]:
        """Scores and p-values of the rows of `table`, against a clean `reference`.

        Part of the reference is hidden in the table, and the p-values are ranks among those rows.
        """
        with thread_limit(self.n_jobs):
            sample, _, rng = self._learn(as_rows(reference), unlabeled=table)
            split = hold_out(sample.cells, self.profile_.is_number, rng)
            self._fit_comparison(sample.fold(split.kept, split.held), rng)
            self.training_scores_ = self._score_cells(sample.cells)
        self.calibration_ = Calibration.of(self.training_scores_[split.held], split.run_length)
        self.threshold_ = self.threshold(self.false_alarm_rate)
        scores = self.anomaly_score(table)
        return scores, self.calibration_.p_value(scores)

    def _fit_comparison(self, sample: Sample, rng: np.random.Generator) -> None:
        self._fit_sample(sample, rng)

    def _fit(
        self, X: np.ndarray, rng: np.random.Generator, unlabeled: np.ndarray | None = None
    ) -> None:
        most = settings.count("max_samples", self.max_samples, least=10)
        if self._inherited is None:
            self.seed_ = int(rng.integers(2**31))
        seed, places = self._inherited or (self.seed_, np.arange(len(X)))
        for_rows, for_others, for_method = np.random.default_rng(seed).spawn(3)
        order = thinned(places, len(places), for_rows)
        if unlabeled is None:
            unlabeled = self._background(X, places, for_others)
        else:
            unlabeled = thinned(unlabeled, most, for_others)
        self._fit_ratio(X[order[order >= 0][:most]], unlabeled, for_method)

    def _background(
        self, X: np.ndarray, places: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Rows of `X`, each blurred by its own amount.

        A uniform box would miss the data in all but a few dimensions, and leave nothing to fit.
        """
        size = int(np.clip(len(places) // 2, *self._background_rows))
        sources, blur = rng.choice(places, size), rng.permutation(np.geomspace(*_BLUR, size))
        spread = np.minimum(X.std(axis=0), 1.0 if self.scale else np.inf)
        noise = rng.standard_normal((X.shape[1], size)).T * blur[:, None] * spread
        return (X[sources] + noise)[sources >= 0]

    def _copy_for_fold(self, kept: np.ndarray, n: int) -> Self:
        """Refits repeat this fit's random draws, less those made from held rows.

        With fresh centres and a fresh background, their scores would calibrate another model.
        """
        copy, places = self._copy_for_refit(), np.full(n, -1)
        places[kept] = np.arange(len(kept))
        copy._inherited = self.seed_, places
        return copy


def thinned(X: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """At most `most` rows, in random order."""
    return X[rng.choice(len(X), min(len(X), most), replace=False)]
