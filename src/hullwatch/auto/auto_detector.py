from dataclasses import dataclass, field
from typing import Self

import numpy as np

from hullwatch.auto.alarm import Alarm, Cloud
from hullwatch.auto.blend import Blend, taught_weights
from hullwatch.auto.geometry import Core, Neighbours
from hullwatch.core.calibration import SMALLEST_P
from hullwatch.core.detector import Detector
from hullwatch.core.expectations import Expectations
from hullwatch.errors import InputError
from hullwatch.numerics.threads import chunks, map_rows, thread_map

_SAMPLE_ROWS = 20_000

# The members: mean surprise of the cells alone and in context, then those of `Neighbours` (clean)
# or `Core` (contaminated). benchmarks/weights.py shows how little the weights matter.
WEIGHTS = {
    "clean": np.ones(8),
    "contaminated": np.array([2.0, 2.0, 1.0, 1.5, 1.5, 1.5]),
}


@dataclass(eq=False, repr=False)
class AutoDetector(Detector):
    """The default for any table: a convex combination of complementary members.

    Some members judge each cell against what the rest of its row predicts, and some judge the
    whole row against its neighbours. With `contaminated=True`, as in `scan`, only the more
    ordinary half of the rows counts as neighbours. An average would drown one wrong cell among
    many right ones, so a surprise that chance cannot explain raises the score further.

    Rows that `y` marks with 1 are set aside as known anomalies, and shift the members' weights
    as in `ConvexCombination`.

    >>> rng = np.random.default_rng(0)
    >>> load = rng.uniform(20, 80, 1000)
    >>> model = AutoDetector().fit({"load": load, "current": 0.3 * load + rng.normal(0, 0.3, 1000)})
    >>> model.is_anomaly({"load": [42, 42], "current": [12.5, 20.0]})
    array([False,  True])
    """

    leaves_out_fairly = False  # a cell helps to set its own group's centre
    takes_labels = True

    _taught: np.ndarray | None = field(default=None, init=False)  # weights that a refit takes over

    def _features(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def _fit(
        self, X: np.ndarray, rng: np.random.Generator, anomalies: np.ndarray | None = None
    ) -> None:
        if not self.scale:
            raise InputError("AutoDetector chooses its own scalings, so scale must be True")
        rows, members, signs = self._fit_members(X, rng)
        weights = WEIGHTS["contaminated" if self.contaminated else "clean"].copy()
        # Points cannot show a category of many levels, so there the cells in context must lead.
        weights[1] *= 1 + 10 * self.embedding_.crowded.mean()
        if anomalies is not None and self._taught is not None:
            weights = self._taught
        elif anomalies is not None:
            weights = taught_weights(members, self._members(anomalies)[0], weights)
        self.weights_ = weights / weights.sum()
        self.blend_ = Blend.fit(members, weights)
        self.alarm_ = Alarm.fit(signs, self.expectations_, self.contaminated)
        self._sample = rows, self._combine(members, signs)

    def _fit_members(self, cells: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Returns the rows of a sample, and what `_members` says of each when it is left out."""
        order = self._by_content(cells)[rng.permutation(len(cells))]
        self.expectations_ = Expectations.fit(cells, self.profile_, order, self.contaminated)
        rows = order[:_SAMPLE_ROWS]
        self.cloud_ = None  # with clean rows, `Neighbours` sees all that it would
        if self.contaminated:
            self.cloud_ = Cloud.fit(self.expectations_.sheet(cells[rows]))
        (means, signs), points = self._judge_cells(cells[rows], own=True), self._points(cells[rows])
        self.geometry_: Core | Neighbours
        self.geometry_, geometric = (
            Core.fit(points, means[:, 1]) if self.contaminated else Neighbours.fit(points)
        )
        return rows, np.hstack([means, geometric]), signs

    def _score(self, X: np.ndarray, own: bool = False) -> np.ndarray:
        def score(rows: slice) -> np.ndarray:
            return self._combine(*self._members(X[rows], own))

        return np.concatenate(thread_map(score, chunks(len(X), 4096)))

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        rows, left_out = self._sample
        del self._sample
        scores = self._score(X, own=True) if len(rows) < len(X) else np.empty(len(X))
        scores[rows] = left_out
        return scores

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        copy._taught = self.weights_
        return copy

    def _bulk_p_values(self, scores: np.ndarray) -> np.ndarray:
        """The score is in nats already: a rank, raised by tails that were fitted to the bulk."""
        return np.clip(np.exp(-scores.clip(min=0)), SMALLEST_P, 1)

    def _members(self, cells: np.ndarray, own: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The scores that `Blend` combines, and the signs that `Alarm` watches."""
        means, signs = self._judge_cells(cells, own)
        return np.hstack([means, self.geometry_.scores(self._points(cells))]), signs

    def _judge_cells(self, cells: np.ndarray, own: bool) -> tuple[np.ndarray, np.ndarray]:
        alone, in_context, worst = self.expectations_.by_row(cells, own).T
        distances = np.zeros((len(cells), 2))
        if self.cloud_:
            distances = self.cloud_.distances(self.expectations_.sheet(cells))
        means = np.log(np.column_stack([alone, in_context]) + 0.1)
        return means, np.column_stack([worst, in_context, distances])

    def _combine(self, members: np.ndarray, signs: np.ndarray) -> np.ndarray:
        depth, excess = self.blend_.depth(members), self.alarm_.excess(signs)
        # A modest excess only amplifies what the members agree on; a great one needs no support.
        return depth + 1.5 * depth.clip(min=0) * np.tanh(excess / 6) + (excess - 8).clip(min=0) / 2

    def _points(self, cells: np.ndarray) -> np.ndarray:
        return super()._features(cells)

    def _by_content(self, cells: np.ndarray) -> np.ndarray:
        """An order of the rows that ignores how the rows and columns happened to be arranged."""

        def key(rows: np.ndarray) -> np.ndarray:
            Z = np.nan_to_num(self.profile_.standardise(rows), nan=0.123)
            return (Z / (1 + np.abs(Z - 0.3))).sum(axis=1)

        return np.argsort(map_rows(key, cells))
