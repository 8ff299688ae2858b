"""What each column of the training rows looks like, and a guard for cells unlike any of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hullwatch.numerics import columns

_WILD = 100.0  # spans of the bulk, beyond which a value is left out of its column's statistics
_NEAR = 3.0  # spans of the training range, within which the range guard is silent
_RARE = 0.005  # the share of rows below which an empty cell or a level starts to count as odd
_NEVER = 10.0  # the guard's verdict on what no training row did
_BROKEN = 1000.0  # and on a cell that is infinite or no number


@dataclass(frozen=True, eq=False)
class Profile:
    """Statistics of a matrix of cells, as `Schema.cells` makes them."""

    n_rows: int
    centre: np.ndarray  # (d,) 0 for a category
    scale: np.ndarray  # (d,) 1 for a category
    extremes: np.ndarray  # (4, d) the two smallest and two largest values
    n_empty: np.ndarray  # (d,)
    level_counts: list[np.ndarray | None]  # None for a number

    def __post_init__(self) -> None:
        shape = (len(self.level_counts),)
        shapes = {self.centre.shape, self.scale.shape, self.n_empty.shape, self.extremes.shape[1:]}
        if shapes != {shape} or len(self.extremes) != 4:
            raise ValueError("the column statistics do not fit together")

    @classmethod
    def fit(cls, cells: np.ndarray, n_levels: np.ndarray, scale: bool) -> "Profile":
        extremes = columns.extremes(_read_only(cells), *_fences(cells))
        extremes[:, np.isinf(extremes[0])] = 0.0  # a column with no value
        extremes[1:3] = np.where(np.isinf(extremes[1:3]), extremes[[0, 3]], extremes[1:3])
        low, high = extremes[0], extremes[3]
        unit = np.where(high > low, high / 2 - low / 2, 1.0)
        count, total, squares, n_empty = columns.moments(_read_only(cells), low, high, unit)
        mean = total / np.maximum(count, 1)
        deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
        scaled = (n_levels < 0) & scale
        return cls(
            len(cells),
            np.where(scaled, low + unit * mean, 0.0),
            np.where(scaled & (high > low), unit * deviation, 1.0),
            extremes,
            n_empty,
            [
                None if size < 0 else count_codes(cells[:, j], size)
                for j, size in enumerate(n_levels)
            ],
        )

    @cached_property
    def n_levels(self) -> np.ndarray:
        return np.array([-1 if counts is None else len(counts) for counts in self.level_counts])

    @cached_property
    def is_number(self) -> np.ndarray:
        return self.n_levels < 0

    def standardise(self, cells: np.ndarray) -> np.ndarray:
        """Numbers in standard units, with NaN for an infinite one. Codes stay as they are."""
        return columns.standardise(self._checked(cells), self.centre, self.scale)

    def guard(self, cells: np.ndarray, own: bool, ranges: bool) -> np.ndarray:
        """Each row's worst `novelty`, which is zero for nearly every row."""
        worst = np.zeros(len(cells))
        low, high = self.extremes[1], self.extremes[2]
        suspects = columns.rows_outside(self._checked(cells), low, high)
        for j, rarity in self._level_rarity[own].items():
            suspects |= rarity[as_codes(cells[:, j])] > 0
        if suspects.any():
            worst[suspects] = self.novelty(cells[suspects], own, ranges).max(axis=1)
        return worst

    def novelty(self, cells: np.ndarray, own: bool, ranges: bool) -> np.ndarray:
        """How unheard-of each cell is: 0 if it is not, and about 1 or more if it clearly is.

        It covers what a method's features cannot show: a cell that is empty, infinite or of a
        level where that is rare, a constant that moves and, with `ranges`, a far-off number.
        With `own` these are the training rows, and each is judged as if it were left out.
        """
        novelty = self._beyond_range(cells, own, ranges)
        empty = np.isnan(cells)
        for j, rarity in self._level_rarity[own].items():
            novelty[:, j] = rarity[as_codes(cells[:, j])]
        novelty = np.where(empty, _rarity(self.n_empty - own, self.n_rows), novelty)
        return np.where(np.isinf(cells), _BROKEN, novelty)

    def _beyond_range(self, cells: np.ndarray, own: bool, ranges: bool) -> np.ndarray:
        low, second_low, second_high, high = self.extremes
        if own and self.n_rows > 2:
            low = np.where(cells == low, second_low, low)
            high = np.where(cells == high, second_high, high)
        with np.errstate(all="ignore"):
            beyond = np.maximum(low - cells, cells - high)
            moved = (high <= low) & (beyond > 1e-13 * np.abs(low))
            far = 2 * np.log(np.clip(beyond / (high - low) / _NEAR, 1, 1e200))
        return np.where(high > low, far * ranges, moved * _NEVER)

    @cached_property
    def _level_rarity(self) -> list[dict[int, np.ndarray]]:
        """For new rows and own rows: each category's novelty by code, with unseen levels last."""
        tables: list[dict[int, np.ndarray]] = [{}, {}]
        for j, counts in enumerate(self.level_counts):
            if counts is not None:
                ordered = np.sort(counts)
                rows_in_first = np.concatenate([[0], ordered.cumsum()])
                for own, table in enumerate(tables):
                    # Good and Turing: levels seen once tell how often a new level comes.
                    as_rare = ordered.searchsorted(np.append(counts, 0) + 1 - own, side="right")
                    table[j] = _rarity(rows_in_first[as_rare] - own, self.n_rows)
        return tables

    def _checked(self, cells: np.ndarray) -> np.ndarray:
        if cells.shape[1:] != self.centre.shape:
            raise ValueError("the cells do not match the column statistics")
        return _read_only(cells)


def as_codes(values: np.ndarray) -> np.ndarray:
    """A category's cells as integers, with -1 for both an empty cell and an unseen level."""
    return np.where(values >= 0, values, -1).astype(np.intp)


def count_codes(values: np.ndarray, size: int) -> np.ndarray:
    return np.bincount(as_codes(values) + 1, minlength=size + 1)[1:]


def _rarity(count: np.ndarray, n_rows: int) -> np.ndarray:
    graded = np.log(np.maximum(_RARE * n_rows / np.maximum(count, 1), 1))
    return np.where(count <= 0, _NEVER, graded)


def _fences(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bounds that shut out only wild values, such as 1e9 or a -99999 that means no reading."""
    sample = cells[:: max(1, len(cells) // 2048)]
    sample = np.sort(np.where(np.isfinite(sample), sample, np.nan), axis=0)
    last = np.maximum(np.isfinite(sample).sum(axis=0) - 1, 0)
    skip = np.where(last >= 20, np.ceil(0.02 * last), 0).astype(int)
    low, high = np.take_along_axis(sample, np.array([skip, last - skip]), axis=0)
    biggest = np.finfo(float).max
    with np.errstate(over="ignore"):
        margin = _WILD * (high - low)
        fences = np.where(high > low, [low - margin, high + margin], [[-biggest], [biggest]])
    floor, ceiling = np.clip(fences, -biggest, biggest)
    return floor, ceiling


def _read_only(cells: np.ndarray) -> np.ndarray:
    """Users' arrays may be read-only, which Numba would compile for a second time."""
    view = np.ascontiguousarray(cells).view()
    view.flags.writeable = False
    return view
