from dataclasses import dataclass
from typing import Any

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.detectors.density.grid import Grid, Tally
from hullwatch.errors import InputError
from hullwatch.numerics.threads import map_rows
from hullwatch.tables.frames import as_rows


@dataclass(eq=False, repr=False)
class Histogram(Detector):
    """Minus the log share of the training rows that fall in the same equal-width bin.

    Parameters
    ----------
    bins : bins a column, closed on the right; "auto" grows with the number of rows.
    range : (low, high) for every number, in the input's units; by default each one's own.
    joint : count rows in one grid over all columns, instead of summing over columns.

    >>> ages = [[1], [25], [27], [30], [32], [35], [40], [41], [1000]]
    >>> Histogram(bins=50, range=(0, 1000)).fit(ages).counts(ages).ravel()
    array([1, 6, 6, 6, 6, 6, 6, 1, 1])
    """

    bins: int | str = "auto"
    range: tuple[float, float] | None = None
    joint: bool = False

    saturates = True

    def counts(self, X: Any) -> np.ndarray:
        """The training rows in each cell's bin; with `joint`, one column for the row's bin."""
        return self._counts(self._cells(as_rows(X)), own=False).T

    def _features(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        n, d = X.shape
        auto = max(2, round(2 * n ** (1 / (d + 2)))) if self.joint else round(2 * n ** (1 / 3))
        bins = auto if self.bins == "auto" else settings.count("bins", self.bins)
        if self.range is not None and not (np.shape(self.range) == (2,) and np.less(*self.range)):
            raise InputError(f"range must be (low, high), not {self.range!r}")
        self.grid_ = Grid.even(self.profile_, bins, self.range)
        self.tallies_ = [Tally.of(part) for part in self._parts(self.grid_.codes(X))]

    def _score(self, X: np.ndarray) -> np.ndarray:
        return map_rows(lambda rows: self._surprise(rows, own=False), X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return map_rows(lambda rows: self._surprise(rows, own=True), X)

    def _surprise(self, cells: np.ndarray, own: bool) -> np.ndarray:
        counts = self._counts(cells, own)
        return np.log((self.profile_.n_rows + 1) / (counts + 0.5)).sum(axis=0)

    def _counts(self, cells: np.ndarray, own: bool) -> np.ndarray:
        parts = zip(self.tallies_, self._parts(self.grid_.codes(cells, own)), strict=True)
        return np.array([tally.count(part, own) for tally, part in parts])

    def _parts(self, codes: np.ndarray) -> np.ndarray:
        return codes[None] if self.joint else codes[:, None]
