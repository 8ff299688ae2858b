"""Cells as bin numbers, and counts of the combinations that occur."""

from dataclasses import dataclass

import numpy as np

from hullwatch.tables.profile import Profile, as_codes


@dataclass(frozen=True, eq=False)
class Grid:
    edges: list[np.ndarray | None]  # each number's, outer ones included; None for a category
    profile: Profile
    fitted_span: bool  # the outer edges are training values

    @classmethod
    def even(cls, profile: Profile, bins: int, span: tuple[float, float] | None = None) -> "Grid":
        """Bins of equal width over `span`, or over each number's own range."""
        lows, highs = (
            profile.extremes[[0, 3]] if span is None else np.outer(span, profile.is_number)
        )
        edges = [
            np.linspace(low, high, bins + 1) if number else None
            for low, high, number in zip(lows, highs, profile.is_number, strict=True)
        ]
        return cls(edges, profile, span is None)

    def codes(self, cells: np.ndarray, own: bool = False) -> np.ndarray:
        """(d, n) bin numbers: 0 for an empty cell, 1 for one beyond all bins, then the bins.

        Bins are closed on the right, and the first one on both sides. With `own`, a training
        value that alone set an outer edge is beyond the bins, as it would be had it been left out.
        """
        codes = np.empty(cells.shape[::-1], np.int64)
        for j, (line, values, edges) in enumerate(zip(codes, cells.T, self.edges, strict=True)):
            if edges is None:
                line[:] = as_codes(values) + 2
            else:
                low, high = (
                    self.profile.extremes[1:3, j] if own and self.fitted_span else edges[[0, -1]]
                )
                inside = (low <= values) & (values <= high)
                # A value on an edge stays below it, however a change of unit rounds the two.
                inner = edges[1:-1] + 1e-6 * np.diff(edges)[1:]
                line[:] = np.where(inside, inner.searchsorted(values) + 2, 1)
            line[np.isnan(values)] = 0
        return codes

    @property
    def sizes(self) -> np.ndarray:
        """The number of codes in each column."""
        bins = [0 if edges is None else len(edges) - 1 for edges in self.edges]
        return np.maximum(bins, self.profile.n_levels) + 2


@dataclass(frozen=True, eq=False)
class Tally:
    """How many training rows have each combination of codes. Only those seen take memory."""

    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray) -> "Tally":
        return cls(*np.unique(_keys(codes), return_counts=True))

    def count(self, codes: np.ndarray, own: bool = False) -> np.ndarray:
        """With `own` these are training rows, and none counts itself."""
        keys = _keys(codes)
        at = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        return np.where(self.keys[at] == keys, self.counts[at] - own, 0)


def _keys(codes: np.ndarray) -> np.ndarray:
    """One 64-bit key a row: the code itself for one column, and a hash for more."""
    keys = codes[0].astype(np.uint64)
    for line in codes[1:]:
        keys *= np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
        keys += line.astype(np.uint64)
    return keys
