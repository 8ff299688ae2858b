"""Views of a number: a few slopes, a centre and spread for each group, and a tail each side."""

from dataclasses import dataclass

import numpy as np

from hullwatch.core.expectations.sheet import Sheet, at_shares, event_surprise

_EXACT = 1e-6  # standard deviations; a smaller residual is rounding
_SMALLEST_GROUP = 4
_PRIOR_ROWS = 5  # the weight of the pooled spread in each group's own


@dataclass(frozen=True, eq=False)
class NumberView:
    target: int
    warped: bool
    predictors: np.ndarray  # (p,) columns
    slopes: np.ndarray  # (p,)
    group: int | None  # a category, or a number along which centre and spread vary freely
    knots: np.ndarray  # for a number: its value at each centre
    centres: np.ndarray  # for a category: by code, with NaN last for a row without one
    spreads: np.ndarray
    tails: np.ndarray  # (6, 2) for the low and high side; see `_fit_tails`
    span: np.ndarray  # (2,) the least and greatest target seen

    @classmethod
    def fit(
        cls,
        sheet: Sheet,
        target: int,
        contaminated: bool,
        predictors: tuple[int, ...] = (),
        group: int | None = None,
        warped: bool = True,
    ) -> "NumberView | None":
        """The view, or None if too few rows have all of its columns."""
        columns = (sheet.warped if warped else sheet.plain)[[target, *predictors]]
        usable = ~np.isnan(columns).any(axis=0)
        groups = np.zeros(len(sheet), np.intp)
        if group is not None:
            groups = sheet.groups(group, sheet.edges(group))
            usable &= groups >= 0
            usable &= np.bincount(groups + 1, usable)[groups + 1] >= _SMALLEST_GROUP
        if usable.sum() < (2 if group is None and not predictors else 12 + 4 * len(predictors)):
            return None
        columns, groups = columns[:, usable], groups[usable]
        slopes = _robust_slopes(columns, groups) if predictors else np.empty(0)
        residuals = columns[0] - slopes @ columns[1:]

        knots, (centres,) = np.empty(0), _group_quantiles(residuals, groups, [0.5])
        expected, present = centres[groups], ~np.isnan(centres)
        if group is not None and sheet.n_levels[group] < 0:
            along = sheet.warped[group, usable]
            knots = _group_quantiles(along, groups, [0.5])[0, present]
            expected = _along(along, knots, centres[present])
        inside = ~np.isnan(expected)
        residuals, groups = (residuals - expected)[inside], groups[inside]
        residuals[np.abs(residuals) < _EXACT] = 0
        spreads = _spreads(np.abs(residuals), groups, len(centres))
        tails = _fit_tails(np.sort(residuals / spreads[groups]), contaminated)
        if predictors and _is_formula(columns[0], residuals):
            tails[0] *= 2
        if len(knots):
            centres, spreads = centres[present], spreads[present]
        elif group is not None:
            padding = 0, sheet.n_levels[group] + 1 - len(centres)
            centres, spreads = (
                np.pad(a, padding, constant_values=np.nan) for a in (centres, spreads)
            )
        fitted = slopes, group, knots, centres, spreads, tails, np.quantile(columns[0], [0, 1])
        return cls(target, warped, np.array(predictors, int), *fitted)

    @property
    def context(self) -> list[int]:
        """The columns that the expectation rests on."""
        group = [] if self.group is None else [self.group]
        return list(dict.fromkeys(group + self.predictors.tolist()))

    def surprise(self, sheet: Sheet, own: bool) -> np.ndarray:
        """NaN where the view has nothing to say."""
        centre, spread = self._expect(sheet)
        residuals = self._columns(sheet)[self.target] - centre
        sizes = np.abs(residuals)
        base, anchor, depth, inner, outer = self.tails[:5].take((residuals > 0).view(np.int8), 1)
        ratios = sizes / (spread * anchor) + 1e-9
        return base * (sizes >= _EXACT) + depth * ratios ** np.where(ratios < 1, inner, outer)

    def usual_range(self, sheet: Sheet) -> np.ndarray:
        """(2, n) in standard units: the range that holds about 98% of such cells."""
        centre, spread = self._expect(sheet)
        limits = np.broadcast_to(
            centre + spread * (self.tails[-1] * [-1, 1])[:, None], (2, len(sheet))
        )
        return sheet.warp.undo(self.target, limits) if self.warped else limits

    def _columns(self, sheet: Sheet) -> np.ndarray:
        return sheet.warped if self.warped else sheet.plain

    def _expect(self, sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
        if self.group is None:
            centre, spread = self.centres, self.spreads
        elif len(self.knots):
            along = sheet.warped[self.group]
            centre, spread = (_along(along, self.knots, a) for a in (self.centres, self.spreads))
        else:
            codes = sheet.groups(self.group, self.knots)
            centre, spread = self.centres[codes], self.spreads[codes]
        for slope, j in zip(self.slopes, self.predictors, strict=True):
            centre = centre + slope * self._columns(sheet)[j]
        if len(self.slopes):
            # Past the values seen, the line may go on or level off: anywhere between is fine.
            level = np.clip(centre, *self.span)
            value = self._columns(sheet)[self.target]
            centre = np.clip(value, np.minimum(centre, level), np.maximum(centre, level))
        return centre, spread


def _along(values: np.ndarray, knots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Interpolate, but do not guess how a curve goes on beyond its ends."""
    inside = (knots[0] - _EXACT <= values) & (values <= knots[-1] + _EXACT)
    return np.where(inside, np.interp(values, knots, heights), np.nan)


def _robust_slopes(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Slopes of the first line on the others within groups, by trimmed least squares."""
    sizes = np.abs(columns - np.median(columns, axis=1, keepdims=True))
    limits = np.quantile(sizes, 0.96, axis=1, keepdims=True)
    kept = ((sizes <= 3 * limits) | (limits == 0)).all(axis=0)
    for _ in range(3):
        counts = np.maximum(np.bincount(groups, kept), 1)
        within = np.array([a - (np.bincount(groups, a * kept) / counts)[groups] for a in columns])
        gram = (within * kept) @ within.T
        slopes = np.linalg.lstsq(gram[1:, 1:], gram[1:, 0], rcond=1e-12)[0]
        errors = np.abs(within[0] - slopes @ within[1:])
        rank = int(0.9 * len(errors))
        kept = errors <= 2 * np.partition(errors, rank)[rank] + _EXACT
    return slopes


def _group_quantiles(values: np.ndarray, groups: np.ndarray, shares: list[float]) -> np.ndarray:
    """(shares, groups), with NaN for an empty group."""
    counts = np.bincount(groups)
    if len(counts) == 1:
        ordered = np.sort(values)
    else:
        order = np.argsort(values)
        narrow = groups.astype(np.min_scalar_type(len(counts)))  # small integers sort by radix
        ordered = values[order[np.argsort(narrow[order], kind="stable")]]
    ranks = counts.cumsum() - counts + np.multiply.outer(shares, np.maximum(counts - 1, 0))
    return np.where(counts > 0, ordered.take(ranks.astype(int), mode="clip"), np.nan)


def _spreads(sizes: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Each group's typical residual, drawn toward the pooled one where the group is small."""
    strays = np.sort(sizes[sizes > 0])
    pooled = at_shares(strays, [0.7])[0] if len(strays) else 0.1
    if n_groups == 1:
        return np.array([pooled])
    middle, outer = np.nan_to_num(_group_quantiles(sizes, groups, [0.75, 0.94]))
    own = np.pad(np.maximum(middle, outer / 2), (0, n_groups - len(middle)))
    counts = np.bincount(groups, minlength=n_groups)
    spreads = (counts * own + _PRIOR_ROWS * pooled) / (counts + _PRIOR_ROWS)
    # Where a group's cells are mostly tied, its spread says nothing of how far a stray goes.
    return np.where(own > 0, spreads, pooled) * (1 + 2 / np.maximum(counts, 1))


def _fit_tails(ordered: np.ndarray, contaminated: bool) -> np.ndarray:
    """Weibull tails through two quantiles of each side: base + depth (size / anchor) ** power.

    Each side has its base, anchor, depth, the powers within and beyond the anchor, and the size
    that only 1% of the cells exceed.
    """
    tails = []
    for sizes in (-ordered[ordered < 0][::-1], ordered[ordered > 0]):
        n = len(ordered)
        sizes = _below_gap(sizes, int(0.06 * n)) if contaminated else sizes
        m = len(sizes)
        base = float(event_surprise((m + 0.5) / (n + 1)))
        if m == 0:
            tails.append((base, 1.0, 1.0, 1.0, 1.0, 0.0))
            continue
        beyond = np.array([0.4, min(max(0.08 if contaminated else 0.01, 4 / m), 0.2)])
        near, far = at_shares(sizes, list(1 - beyond))
        depths = -np.log(beyond)
        steepest = 1 + 0.7 * m / (m + 50)
        power = np.log(depths[1] / depths[0]) / max(np.log(far / near), 1e-9)
        inner, outer = np.clip(power, 0.4, [5.0, steepest])
        # Anomalies may fill the last 1%, and then the tail that the bulk implies is the guide.
        limit = sizes[max(m - 1 - n // 100, 0)] if m > n / 50 else 0.0
        if contaminated and limit > far:
            limit = min(limit, far * max(np.log(100 * m / n) / depths[1], 1) ** (1 / outer))
        tails.append((base, far, depths[1], inner, outer, limit))
    return np.array(tails).T.copy()


def _below_gap(sizes: np.ndarray, most: int) -> np.ndarray:
    """Rising sizes without a group of the `most` largest that is clearly apart from the rest."""
    first = max(len(sizes) - most, 3 * len(sizes) // 4, 20)
    last = max(len(sizes) - 3, first)
    gaps = np.flatnonzero(sizes[first:last] > 1.5 * sizes[first - 1 : last - 1])
    # Among counts, every step up is a gap, so tied sizes below it do not make one.
    apart = len(gaps) and sizes[first + gaps[0] - 1] > sizes[first + gaps[0] - 10]
    return sizes[: first + gaps[0]] if apart else sizes


def _is_formula(target: np.ndarray, residuals: np.ndarray) -> bool:
    """Whether a column of many values is met exactly so often that any miss at all is telling."""
    return int(np.count_nonzero(residuals)) < len(residuals) / 20 < len(np.unique(target))
