"""All the views of a table, fitted and scored together."""

from dataclasses import dataclass

import numpy as np

from hullwatch.core.expectations.search import View, find_views
from hullwatch.core.expectations.sheet import Sheet, Warp, event_surprise
from hullwatch.numerics.threads import chunks, thread_map
from hullwatch.tables.profile import Profile

_LOUD = 30.0  # surprises beyond this grow only as their logarithm


def rows_needed(n_levels: np.ndarray) -> int:
    """How many rows are enough to learn from."""
    return max(20_000, 100 * int(n_levels.max()))


@dataclass(frozen=True, eq=False)
class Expectations:
    profile: Profile
    warp: Warp
    views: list[View]

    @classmethod
    def fit(
        cls, cells: np.ndarray, profile: Profile, order: np.ndarray, contaminated: bool
    ) -> "Expectations":
        """Learn from `cells`, of which `order` is a shuffle. `profile` must standardise them."""
        n_levels = profile.n_levels
        plain = np.ascontiguousarray(profile.standardise(cells[order[: rows_needed(n_levels)]]).T)
        warp = Warp.fit(plain, profile.is_number)
        sample = whole = Sheet(plain, warp, n_levels)
        if len(sample) < len(cells) and not profile.is_number.all():
            whole = Sheet(profile.standardise(cells).T, warp, n_levels)
        return cls(profile, warp, find_views(sample, whole, contaminated))

    @classmethod
    def of_sample(
        cls, sample: np.ndarray, n_levels: np.ndarray, contaminated: bool
    ) -> "Expectations":
        """Learn from cells that are shuffled already, with column statistics of their own."""
        profile = Profile.fit(sample, n_levels, scale=True)
        return cls.fit(sample, profile, np.arange(len(sample)), contaminated)

    def sheet(self, cells: np.ndarray) -> Sheet:
        plain = np.ascontiguousarray(self.profile.standardise(cells).T)
        return Sheet(plain, self.warp, self.profile.n_levels)

    def by_view(self, sheet: Sheet, own: bool) -> np.ndarray:
        """(views, rows) surprises, NaN where a view is silent. `own` marks the training rows."""
        surprises = np.empty((len(self.views), len(sheet)))
        for line, view in zip(surprises, self.views, strict=True):
            line[:] = view.surprise(sheet, own)
        loud = surprises > _LOUD
        surprises[loud] = _LOUD * (1 + np.log(surprises[loud] / _LOUD))
        return surprises

    def emptiness(self, cells: np.ndarray, own: bool) -> np.ndarray:
        """(columns, rows) the surprise of each empty cell, and 0 for the others."""
        shares = (np.maximum(self.profile.n_empty - own, 0) + 0.5) / (self.profile.n_rows + 1)
        return np.isnan(cells).T * event_surprise(shares)[:, None]

    def by_row(self, cells: np.ndarray, own: bool) -> np.ndarray:
        """(rows, 3) the mean surprise of a row's cells alone and in context, and the greatest."""

        def summarise(rows: slice) -> np.ndarray:
            alone = np.ascontiguousarray(self.emptiness(cells[rows], own))
            in_context = alone.copy()
            by_view = self.by_view(self.sheet(cells[rows]), own)
            for view, line in zip(self.views, by_view, strict=True):
                for by_column in [in_context] if view.context else [alone, in_context]:
                    np.fmax(by_column[view.target], line, out=by_column[view.target])
            return np.array([alone.mean(axis=0), in_context.mean(axis=0), in_context.max(axis=0)]).T

        size = int(np.clip(2**22 // cells.shape[1], 1024, 2**13))
        return np.concatenate(thread_map(summarise, chunks(len(cells), size)))
