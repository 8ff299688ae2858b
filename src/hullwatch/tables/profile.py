"""What each column of the training rows looks like, and a guard for cells unlike any of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hullwatch.numerics import columns

# A value is wild this many spans beyond the bulk that is left when this share is cut off each end.
_WILD = (0.02, 100.0), (0.1, 10_000.0)
_ALWAYS_WILD = 1e250  # such as the largest float, which some software writes for no reading
_FARTHEST = 1e4  # spans of the training range, at which a fit sees a wilder value
_NEAR = 1.0  # spans of the training range, within which the range guard is silent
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
    steady: np.ndarray  # (2, d) the value that nearly all cells hold, or NaN; how many do not
    level_counts: list[np.ndarray | None]  # None for a number

    def __post_init__(self) -> None:
        shape = (len(self.level_counts),)
        shapes = {
            self.centre.shape,
            self.scale.shape,
            self.n_empty.shape,
            self.extremes.shape[1:],
            self.steady.shape[1:],
        }
        if shapes != {shape} or len(self.extremes) != 4:
            raise ValueError("the column statistics do not fit together")

    @classmethod
    def fit(cls, cells: np.ndarray, n_levels: np.ndarray, scale: bool) -> "Profile":
        quantile = _sample_quantiles(cells)
        extremes = columns.extremes(_read_only(cells), *_fences(quantile))
        extremes[:, np.isinf(extremes[0])] = 0.0  # a column with no value
        extremes[1:3] = np.where(np.isinf(extremes[1:3]), extremes[[0, 3]], extremes[1:3])
        low, high = extremes[0], extremes[3]
        unit = np.where(high > low, high / 2 - low / 2, 1.0)
        count, total, squares, n_empty = columns.moments(_read_only(cells), low, high, unit)
        mean = total / np.maximum(count, 1)
        deviation = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0))
        scaled = (n_levels < 0) & scale
        steady = np.full((2, len(n_levels)), np.nan)
        lower, upper = quantile(0.02)
        for j in np.flatnonzero((lower == upper) & (low < high) & (n_levels < 0)):
            steady[:, j] = lower[j], len(cells) - n_empty[j] - np.sum(cells[:, j] == lower[j])
        return cls(
            len(cells),
            np.where(scaled, low + unit * mean, 0.0),
            np.where(scaled & (high > low), unit * deviation, 1.0),
            extremes,
            n_empty,
            steady,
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

    def reined_in(self, cells: np.ndarray) -> np.ndarray:
        """Training cells with the wildest drawn in: still far out, but not so far that a sum
        which holds one loses every other row to rounding."""
        low, _, _, high = self.extremes
        margin = np.where(self.is_number & (high > low), _FARTHEST * (high - low), np.inf)
        floor, ceiling = low - margin, high + margin
        rows = np.flatnonzero(columns.rows_outside(self._checked(cells), floor, ceiling))
        drawn = np.where(np.isinf(cells[rows]), cells[rows], cells[rows].clip(floor, ceiling))
        if not np.array_equal(drawn, cells[rows], equal_nan=True):
            cells = cells.copy()
            cells[rows] = drawn
        return cells

    def guard(self, cells: np.ndarray, own: bool, ranges: bool) -> np.ndarray:
        """Each row's worst `novelty`, which is zero for nearly every row."""
        worst = np.zeros(len(cells))
        low, high = self.extremes[1], self.extremes[2]
        suspects = columns.rows_outside(self._checked(cells), low, high)
        for j, rarity in self._level_rarity[own].items():
            suspects |= rarity[as_codes(cells[:, j])] > 0
        for j in np.flatnonzero(~np.isnan(self.steady[0]) & own).tolist():
            suspects |= cells[:, j] != self.steady[0, j]
        if suspects.any():
            worst[suspects] = self.novelty(cells[suspects], own, ranges).max(axis=1)
        return worst

    def guard_as_if_fresh(self, cells: np.ndarray, ranges: bool) -> tuple[np.ndarray, np.ndarray]:
        """The guard that fresh rows like these training rows would get, and which are sound.

        What one training row did is no longer unheard-of, but a heavy tail will go on setting
        records. A row with an infinite or wild cell is no example of normal.
        """
        guard, sound = self.guard(cells, own=False, ranges=False), np.ones(len(cells), bool)
        rims = np.flatnonzero(columns.rows_outside(self._checked(cells), *self.extremes[1:3]))
        beyond = (cells[rims] < self.extremes[0]) | (cells[rims] > self.extremes[3])
        sound[rims] = ~(beyond & self.is_number).any(axis=1)
        far = self._beyond_range(cells[rims], own=True)[1] * self.is_number
        guard[rims] = np.fmax(guard[rims], ranges * np.nan_to_num(far).max(axis=1, initial=0))
        return guard, sound

    def novelty(self, cells: np.ndarray, own: bool, ranges: bool) -> np.ndarray:
        """How unheard-of each cell is: 0 if it is not, and about 1 or more if it clearly is.

        It covers what a method's features cannot show: a cell that is empty, infinite or of a
        level where that is rare, a constant that moves and, with `ranges`, a far-off number.
        With `own` these are the training rows, and each is judged as if it were left out.
        """
        moved, far = self._beyond_range(cells, own)
        novelty = _NEVER * moved + ranges * far
        if own:  # a constant that moves in a few of the training rows is no longer a constant
            strays = np.abs(cells - self.steady[0]) > 0
            novelty = np.maximum(
                novelty, np.where(strays, _rarity(self.steady[1], self.n_rows, own), 0)
            )
        empty = np.isnan(cells)
        for j, rarity in self._level_rarity[own].items():
            novelty[:, j] = rarity[as_codes(cells[:, j])]
        novelty = np.where(empty, _rarity(self.n_empty, self.n_rows, own), novelty)
        return np.where(np.isinf(cells), _BROKEN, novelty)

    def _beyond_range(self, cells: np.ndarray, own: bool) -> tuple[np.ndarray, np.ndarray]:
        """Which cells are a constant that moved, and how far beyond its range each other is."""
        low, second_low, second_high, high = self.extremes
        if own and self.n_rows > 2:
            low = np.where(cells == low, second_low, low)
            high = np.where(cells == high, second_high, high)
        with np.errstate(all="ignore"):
            beyond = np.maximum(low - cells, cells - high)
            moved = (high <= low) & (beyond > 1e-13 * np.abs(low))
            far = 2 * np.log(np.clip(beyond / (high - low) / _NEAR, 1, 1e200))
        return moved, np.where(high > low, far, 0)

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
                    table[j] = _rarity(rows_in_first[as_rare], self.n_rows, bool(own))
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


def _rarity(count: np.ndarray, n_rows: int, own: bool) -> np.ndarray:
    few = max(_RARE * n_rows, min(5, n_rows / 60) * own)
    graded = np.log(np.maximum(few / np.maximum(count - own, 1), 1))
    # Among a few dozen rows, some row is usually the only one of its kind.
    return np.where(count <= own, min(_NEVER, (n_rows / 60) ** 2) if own else _NEVER, graded)


def _sample_quantiles(cells: np.ndarray) -> Callable[[float], np.ndarray]:
    """A function that gives each column's (low, high) values, with a share cut off each end."""
    sample = cells[:: max(1, len(cells) // 2048)]
    sample = np.sort(np.where(np.isfinite(sample), sample, np.nan), axis=0)
    last = np.maximum(np.isfinite(sample).sum(axis=0) - 1, 0)

    def quantile(share: float) -> np.ndarray:
        skip = np.where(last >= 12, np.ceil(share * last), 0).astype(int)
        return np.take_along_axis(sample, np.array([skip, last - skip]), axis=0)

    return quantile


def _fences(quantile: Callable[[float], np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Bounds that shut out only wild values, such as 1e9 or a -99999 that means no reading."""
    floor, ceiling = np.array(-_ALWAYS_WILD), np.array(_ALWAYS_WILD)
    for share, spans in _WILD:
        low, high = quantile(share)
        with np.errstate(over="ignore"):
            margin = np.where(high > low, spans * (high - low), np.nan)
            floor, ceiling = np.fmax(floor, low - margin), np.fmin(ceiling, high + margin)
    return floor, ceiling


def _read_only(cells: np.ndarray) -> np.ndarray:
    """Users' arrays may be read-only, which Numba would compile for a second time."""
    view = np.ascontiguousarray(cells).view()
    view.flags.writeable = False
    return view
