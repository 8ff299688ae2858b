import itertools
import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.detectors.density.grid import Grid, Tally
from hullwatch.numerics.threads import map_rows


@dataclass(eq=False, repr=False)
class RoughSet(Detector):
    """The share of training rows that can be told from the row, averaged over sets of columns.

    Rows that agree on a set of columns form one of Pawlak's equivalence classes, and an anomaly's
    classes are small. The score is our reconstruction: the literature has many.

    Parameters
    ----------
    bins : equal-width bins for each number; a category's levels are its own bins.
    subset_size : the columns in each set; all of them, if there are fewer.
    n_subsets : the most sets to use. Where there are more, this many are drawn at random.

    >>> rows = [["red", "round"]] * 6 + [["green", "long"]] * 4
    >>> RoughSet().fit(rows).anomaly_score([["red", "round"], ["red", "long"]])
    array([0.4, 1. ])
    """

    bins: int = 10
    subset_size: int = 2
    n_subsets: int = 100

    saturates = True

    _subsets: np.ndarray | None = field(default=None, init=False)  # for a refit to use again

    def _features(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        self.grid_ = Grid.even(self.profile_, settings.count("bins", self.bins))
        self.subsets_ = self._choose(X.shape[1], rng) if self._subsets is None else self._subsets
        codes = self.grid_.codes(X)
        self.tallies_ = [Tally.of(codes[subset]) for subset in self.subsets_]

    def _choose(self, d: int, rng: np.random.Generator) -> np.ndarray:
        size = min(settings.count("subset_size", self.subset_size), d)
        if math.comb(d, size) <= settings.count("n_subsets", self.n_subsets):
            return np.array(list(itertools.combinations(range(d), size)))
        # Cut from shuffles of the columns, so that each is used about as often as any other.
        shuffles = math.ceil(self.n_subsets / (d // size))
        columns = [rng.permutation(d)[: d - d % size] for _ in range(shuffles)]
        return np.reshape(columns, (-1, size))[: self.n_subsets]

    def _score(self, X: np.ndarray) -> np.ndarray:
        return map_rows(lambda rows: self._discernible(rows, own=False), X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return map_rows(lambda rows: self._discernible(rows, own=True), X)

    def _discernible(self, cells: np.ndarray, own: bool) -> np.ndarray:
        codes, alike = self.grid_.codes(cells, own), np.zeros(len(cells))
        for tally, subset in zip(self.tallies_, self.subsets_, strict=True):
            alike += tally.count(codes[subset], own)
        return 1 - alike / len(self.subsets_) / (self.profile_.n_rows - own)

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        copy._subsets = self.subsets_
        return copy
