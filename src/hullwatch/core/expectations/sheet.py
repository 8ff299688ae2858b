"""Cells in the forms that views read them in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hullwatch.tables.profile import as_codes

_SKEWED = 1.3  # the ratio of one tail's length to the other's


@dataclass(frozen=True, eq=False)
class Warp:
    """A shifted logarithm for each skewed column, chosen to make its two tails equally long.

    It turns products into sums, and unlike a plain logarithm it ignores unit and offset.
    """

    side: np.ndarray  # (d,) +1 or -1 for the long tail; 0 leaves the column alone
    origin: np.ndarray
    width: np.ndarray

    @classmethod
    def fit(cls, columns: np.ndarray, is_number: np.ndarray) -> "Warp":
        found = [
            _fit_warp(values[~np.isnan(values)]) if number else (0, 0, 1)
            for values, number in zip(columns, is_number, strict=True)
        ]
        return cls(*np.array(found, float).T.copy())

    def apply(self, columns: np.ndarray) -> np.ndarray:
        skewed = np.flatnonzero(self.side)
        if not len(skewed):
            return columns
        offsets = (columns[skewed] - self.origin[skewed, None]) / self.width[skewed, None]
        warped = columns.copy()
        warped[skewed] = np.copysign(np.log1p(np.abs(offsets)), offsets)
        return warped

    def undo(self, j: int, values: np.ndarray) -> np.ndarray:
        if not self.side[j]:
            return values
        offsets = np.copysign(np.expm1(np.minimum(np.abs(values), 300)), values)
        return self.origin[j] + self.width[j] * offsets


def _fit_warp(values: np.ndarray) -> tuple[float, float, float]:
    if len(values) < 20:
        return 0, 0, 1
    ordered = np.sort(values)
    if np.count_nonzero(np.diff(ordered)) < 5:
        return 0, 0, 1
    low, middle, high = at_shares(ordered, [0.1, 0.5, 0.9])
    if low == high:  # nearly all cells are equal, so the others decide
        low, high = at_shares(ordered[ordered != middle], [0.1, 0.9])
        low, high = min(low, middle), max(high, middle)
    if max(high - middle, middle - low) < _SKEWED * min(high - middle, middle - low):
        return 0, 0, 1
    side = 1 if high - middle > middle - low else -1
    origin = at_shares(ordered[::side], [0.01])[0]
    near, middle, far = np.sort(np.abs(np.array([low, middle, high]) - origin))
    offsets = side * (ordered[::side] - origin)
    if far + near <= 2 * middle or offsets[-1] <= 0:
        return 0, 0, 1
    balanced = (middle**2 - near * far) / (far + near - 2 * middle)
    return side, origin, max(balanced, at_shares(offsets[offsets > 0], [0.05])[0])


def at_shares(ordered: np.ndarray, shares: list[float]) -> np.ndarray:
    """Quantiles of sorted values, rounded down to an actual value."""
    return ordered[[int(share * (len(ordered) - 1)) for share in shares]]


@dataclass(frozen=True, eq=False)
class Sheet:
    """Standardised cells, a column to a line."""

    plain: np.ndarray  # (d, n)
    warp: Warp
    n_levels: np.ndarray  # (d,) -1 for a number

    def __len__(self) -> int:
        return self.plain.shape[1]

    @cached_property
    def warped(self) -> np.ndarray:
        return self.warp.apply(self.plain)

    def head(self, n: int) -> "Sheet":
        return self if n >= len(self) else Sheet(self.plain[:, :n], self.warp, self.n_levels)

    def edges(self, j: int) -> np.ndarray:
        """Where to cut a number into bins of equal count. A category needs no cuts."""
        values = self.plain[j]
        ordered = np.sort(values[~np.isnan(values)]) if self.n_levels[j] < 0 else values[:0]
        distinct = np.unique(ordered)
        bins = int(np.clip(len(ordered) // 40, 2, 40))
        if len(distinct) > bins:
            distinct = np.unique(at_shares(ordered, list(np.linspace(0, 1, bins + 1)[:-1])))
            following = ordered[
                np.minimum(ordered.searchsorted(distinct, "right"), len(ordered) - 1)
            ]
            # A value that fills a bin by itself gets that bin to itself.
            crowded = ordered.searchsorted(distinct, "right") - ordered.searchsorted(distinct)
            distinct = np.union1d(distinct, following[crowded > len(ordered) / bins])
        return distinct[1:]

    def groups(self, j: int, edges: np.ndarray) -> np.ndarray:
        """Each row's level or bin in column j, or -1 if it has none."""
        values = self.plain[j]
        if self.n_levels[j] >= 0:
            return as_codes(values)
        return np.where(np.isnan(values), -1, edges.searchsorted(values, "right"))


def event_surprise(share: np.ndarray | float) -> np.ndarray:
    """The surprise of something that only `share` of the rows do.

    By counting alone, no single row of n can be rarer than 1 / n, which is never significant.
    Yet one empty cell among thousands of full ones is a finding, so rare events count extra.
    """
    return -np.log(share) + 3.0 * np.log(np.maximum(0.05 / share, 1))
