from dataclasses import dataclass

import numpy as np

from hullwatch.auto.blend import Blend
from hullwatch.auto.geometry import Core, Neighbours
from hullwatch.core.detector import Detector
from hullwatch.core.expectations import Expectations
from hullwatch.errors import InputError
from hullwatch.numerics.threads import chunks, map_rows, thread_map

_SAMPLE_ROWS = 20_000

# The members: mean surprise of the cells alone and in context, then those of `Neighbours` (clean)
# or `Core` (contaminated). benchmarks/weights.py chooses the weights and cross-validates them.
WEIGHTS = {
    "clean": np.array([0.5, 1.0, 2.0, 1.0, 1.5, 1.0, 1.0, 1.0]),
    "contaminated": np.array([2.0, 1.5, 0.5, 1.0, 1.0, 1.5]),
}


@dataclass(eq=False, repr=False)
class AutoDetector(Detector):
    """The default for any table: a convex combination of complementary members.

    Some members judge each cell against what the rest of its row predicts, and some judge the
    whole row against its neighbours. With `contaminated=True`, as in `scan`, only the more
    ordinary half of the rows counts as neighbours. An average would drown one wrong cell among
    many right ones, so a surprise greater than chance allows in the whole table is added on top.

    >>> rng = np.random.default_rng(0)
    >>> load = rng.uniform(20, 80, 1000)
    >>> model = AutoDetector().fit({"load": load, "current": 0.3 * load + rng.normal(0, 0.3, 1000)})
    >>> model.is_anomaly({"load": [42, 42], "current": [12.5, 20.0]})
    array([False,  True])
    """

    leaves_out_fairly = False  # a cell helps to set its own group's centre

    def _features(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        if not self.scale:
            raise InputError("AutoDetector chooses its own scalings, so scale must be True")
        order = self._by_content(X)[rng.permutation(len(X))]
        self.expectations_ = Expectations.fit(X, self.profile_, order, self.contaminated)
        sample = X[order[:_SAMPLE_ROWS]]
        surprises, points = self.expectations_.by_row(sample, own=True), self._points(sample)
        means = np.log(surprises[:, :2] + 0.1)
        self.geometry_: Core | Neighbours
        self.geometry_, geometric = (
            Core.fit(points, means[:, 1]) if self.contaminated else Neighbours.fit(points)
        )
        members = np.hstack([means, geometric])
        self.blend_ = Blend.fit(members, WEIGHTS["contaminated" if self.contaminated else "clean"])
        self.usual_surprise_ = np.quantile(surprises[:, 1], [0.5, 0.94])
        self._sample = order[:_SAMPLE_ROWS], self._combine(members, surprises)

    def _score(self, X: np.ndarray, own: bool = False) -> np.ndarray:
        def score(rows: slice) -> np.ndarray:
            return self._combine(*self.members(X[rows], own))

        return np.concatenate(thread_map(score, chunks(len(X), 8192)))

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        rows, left_out = vars(self).pop("_sample")
        scores = self._score(X, own=True) if len(rows) < len(X) else np.empty(len(X))
        scores[rows] = left_out
        return scores

    def members(self, cells: np.ndarray, own: bool = False) -> tuple[np.ndarray, np.ndarray]:
        surprises = self.expectations_.by_row(cells, own)
        geometric = self.geometry_.scores(self._points(cells))
        return np.hstack([np.log(surprises[:, :2] + 0.1), geometric]), surprises

    def _combine(self, members: np.ndarray, surprises: np.ndarray) -> np.ndarray:
        _, mean, greatest = surprises.T
        usual, high = self.usual_surprise_
        # Both are about minus a log p-value: of the worst cell, and of many odd cells together.
        one_cell = greatest - np.log(len(self.expectations_.views) + 1)
        many_cells = 2.1 * (mean - usual) / max(high - usual, 3 / len(self.schema_.scored))
        excess = np.maximum(one_cell, many_cells) - np.log(max(self.profile_.n_rows, 1000))
        return self.blend_.depth(members) + np.maximum(excess, 0)

    def _points(self, cells: np.ndarray) -> np.ndarray:
        return super()._features(cells)

    def _by_content(self, cells: np.ndarray) -> np.ndarray:
        """An order of the rows that ignores how the rows and columns happened to be arranged."""

        def key(rows: np.ndarray) -> np.ndarray:
            Z = np.nan_to_num(self.profile_.standardise(rows), nan=0.123)
            return (Z / (1 + np.abs(Z - 0.3))).sum(axis=1)

        return np.argsort(map_rows(key, cells))
