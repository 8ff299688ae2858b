"""Views of a category: how often each level occurs, overall or within another column's groups."""

from dataclasses import dataclass

import numpy as np

from hullwatch.core.expectations.sheet import Sheet
from hullwatch.tables.profile import as_codes, count_codes

_PRIOR_ROWS = np.array([0.02, 0.2, 2.0, 20.0, 200.0])


@dataclass(frozen=True, eq=False)
class LevelView:
    target: int
    group: int | None
    edges: np.ndarray  # the bins of a group that is a number
    pairs: np.ndarray  # sorted keys of the (group, level) pairs seen
    pair_counts: np.ndarray
    group_counts: np.ndarray  # these two end with a 0, which the code -1 finds
    level_counts: np.ndarray
    prior_rows: float  # the weight, in rows, of the overall shares within each group
    gain: float  # nats a row that knowing the group saves
    costs: np.ndarray  # rising quantiles of the training rows' costs
    surprises: np.ndarray  # at each of those

    @classmethod
    def fit(cls, sheet: Sheet, target: int, group: int | None = None) -> "LevelView | None":
        """The view, or None if no row has both of its columns."""
        edges = np.empty(0) if group is None else sheet.edges(group)
        groups, levels = _groups(sheet, group, edges), as_codes(sheet.plain[target])
        usable = (groups >= 0) & (levels >= 0)
        if not usable.any():
            return None
        size = sheet.n_levels[target]
        pairs, counts = np.unique((groups * (size + 1) + levels)[usable], return_counts=True)
        n_groups = 1 if group is None else max(sheet.n_levels[group], len(edges) + 1)
        group_counts = count_codes(groups[usable], n_groups + 1)
        level_counts = count_codes(levels, size + 1)

        # Each pair stands for its rows, each of them left out.
        overall = (level_counts[pairs % (size + 1)] - 0.5) / level_counts.sum()
        others = group_counts[pairs // (size + 1)] - 1
        trials = _cost(counts - 1, others, overall, _PRIOR_ROWS[:, None])
        best = np.argmin(trials @ counts)
        gain = float((-np.log(overall) - trials[best]) @ counts / counts.sum())
        costs, which = np.unique(trials[best], return_inverse=True)
        shares = np.bincount(which, counts)[::-1].cumsum()[::-1] / counts.sum()
        _, kept = np.unique(np.round(8 * np.log(shares)), return_index=True)
        kept = np.union1d(kept, [len(costs) - 1])
        counted = pairs, counts, group_counts, level_counts, float(_PRIOR_ROWS[best]), gain
        return cls(target, group, edges, *counted, costs[kept], _surprises(costs, shares)[kept])

    @property
    def context(self) -> list[int]:
        return [] if self.group is None else [self.group]

    def surprise(self, sheet: Sheet, own: bool) -> np.ndarray:
        groups, levels = _groups(sheet, self.group, self.edges), as_codes(sheet.plain[self.target])
        overall = (np.maximum(self.level_counts[levels] - own, 0) + 0.5) / self.level_counts.sum()
        costs, others = self._costs(groups, levels, overall, own)
        for step in (-1, 1) if len(self.edges) else ():
            # A bin's edge is arbitrary, so a level that is usual next door is usual here.
            beside = np.clip(groups + step, 0, len(self.edges))
            costs = np.minimum(costs, self._costs(beside, levels, overall, own)[0])
        surprise = np.interp(costs, self.costs, self.surprises)
        surprise += 2 * np.maximum(costs - self.costs[-1], 0)
        return np.where((others > 0) & ~np.isnan(sheet.plain[self.target]), surprise, np.nan)

    def _costs(
        self, groups: np.ndarray, levels: np.ndarray, overall: np.ndarray, own: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's cost, and the number of other rows in its group."""
        keys = groups * len(self.level_counts) + levels
        at = np.minimum(self.pairs.searchsorted(keys), len(self.pairs) - 1)
        same = np.where(self.pairs[at] == keys, self.pair_counts[at] - own, 0)
        others = np.maximum(self.group_counts[groups] - own, 0)
        return _cost(same, others, overall, self.prior_rows), others

    def usual_levels(self, sheet: Sheet) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each row, the levels seen in its group, commonest first, and their counts."""
        width, groups = len(self.level_counts), _groups(sheet, self.group, self.edges)
        found = {}
        for group in np.unique(groups):
            start, stop = self.pairs.searchsorted([group * width, (group + 1) * width])
            order = start + np.argsort(-self.pair_counts[start:stop], kind="stable")
            found[group] = self.pairs[order] % width, self.pair_counts[order]
        return [found[group] for group in groups]


def _groups(sheet: Sheet, group: int | None, edges: np.ndarray) -> np.ndarray:
    return np.zeros(len(sheet), np.intp) if group is None else sheet.groups(group, edges)


def _surprises(costs: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """How rare each cost is, given the `shares` of rows that cost as much, and how isolated.

    Rarity alone cannot tell fifty typos from the thin end of a long list of levels. The gap down
    to the ordinary costs, and to the next few rows, can.
    """

    def gap(share: np.ndarray | float) -> np.ndarray:
        reached = np.searchsorted(-shares, -np.minimum(share, 1.0), "right") - 1
        return np.maximum(costs - costs[np.maximum(reached, 0)], 0)

    gaps = gap(0.05) + gap(1.5 * shares + 0.005) * (shares < 0.05)
    return np.maximum.accumulate(gaps - np.log(shares))


def _cost(
    same: np.ndarray, others: np.ndarray, overall: np.ndarray, prior_rows: np.ndarray | float
) -> np.ndarray:
    """Minus the log chance of a level that `same` of the `others` in its group have."""
    return -np.log((same + prior_rows * overall) / (others + prior_rows))
