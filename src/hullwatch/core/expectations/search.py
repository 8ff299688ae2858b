"""Choosing, for each column, the few others that say most about it."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse

from hullwatch.core.expectations.levels import LevelView
from hullwatch.core.expectations.numbers import NumberView
from hullwatch.core.expectations.sheet import Sheet

View = NumberView | LevelView

_FEWEST_ROWS = 20  # below this, relations between columns are mostly chance
_MOST_PREDICTORS = 4
_MOST_CURVES = 64  # numbers; in a wider table only straight relations are sought
_MOST_SLOPES = 2500  # numbers; the search holds a few matrices of this size squared
_WORK = 2e7  # cells read in the search for a category's groups


def find_views(sample: Sheet, whole: Sheet, contaminated: bool) -> list[View]:
    """Each column alone, then in its best contexts. `sample` is a shuffled part of `whole`."""
    numbers, categories = np.flatnonzero(sample.n_levels < 0), np.flatnonzero(sample.n_levels >= 0)
    views: list[View | None] = [NumberView.fit(sample, int(j), contaminated) for j in numbers]
    views += [LevelView.fit(whole, int(j)) for j in categories]
    if len(sample) >= _FEWEST_ROWS:
        groupers = [
            *categories.tolist(),
            *(numbers.tolist() if len(numbers) <= _MOST_CURVES else []),
        ]
        if 0 < len(numbers) <= _MOST_SLOPES:
            views += _number_views(sample, numbers, groupers, contaminated)
        part = sample.head(max(500, int(_WORK / max(len(categories) * len(groupers), 1))))
        for j in categories.tolist():
            trials = filter(None, (LevelView.fit(part, j, g) for g in groupers if g != j))
            best = sorted(trials, key=lambda view: -round(view.gain, 9))[:2]
            views += [LevelView.fit(whole, j, view.group) for view in best if view.gain > 0.03]
    return [view for view in views if view is not None]


def _number_views(
    sheet: Sheet, numbers: np.ndarray, groupers: list[int], contaminated: bool
) -> Iterator[NumberView | None]:
    warped = _tamed(sheet.warped[numbers])
    slopes, unexplained = _select_predictors(warped)
    plain_slopes, plain_unexplained = slopes, unexplained
    if sheet.warp.side.any():
        plain_slopes, plain_unexplained = _select_predictors(
            _tamed(sheet.plain[numbers], clip=False)
        )
    lines = np.concatenate([warped, warped - slopes @ warped])
    groups, left = _select_groups(sheet, lines, np.tile(numbers, 2), groupers)
    for i, j in enumerate(numbers.tolist()):
        alone, besides = groups[i], groups[len(numbers) + i]
        predictors = tuple(numbers[_strongest_first(slopes[i])].tolist())
        if alone is not None and (sheet.n_levels[alone] >= 0 or left[i] < 0.8 * unexplained[i]):
            yield NumberView.fit(sheet, j, contaminated, group=alone)
        is_sum = plain_unexplained[i] < min(0.02, 0.3 * unexplained[i])  # which warping bends
        if is_sum:
            terms = tuple(numbers[_strongest_first(plain_slopes[i])].tolist())
            yield NumberView.fit(sheet, j, contaminated, terms, warped=False)
        if predictors and not (is_sum and plain_unexplained[i] < 1e-3):
            # A curve along one of the predictors takes the place of its slope.
            straight = tuple(p for p in predictors if p != besides)
            yield NumberView.fit(sheet, j, contaminated, straight, besides)


def _strongest_first(slopes: np.ndarray) -> np.ndarray:
    return np.argsort(-np.abs(slopes), kind="stable")[: np.count_nonzero(slopes)]


def _tamed(lines: np.ndarray, clip: bool = True) -> np.ndarray:
    """Lines with mean 0 and variance 1, no holes, and no outliers to sway a correlation.

    Clipping would spoil an exact relation, so without `clip` the outlying rows are dropped.
    """
    ordered = np.sort(lines, axis=1)
    last = np.maximum(np.count_nonzero(~np.isnan(lines), axis=1) - 1, 0)[:, None]
    ranks = (last * np.array([0.03, 0.5, 0.97])).astype(int)
    low, middle, high = np.nan_to_num(np.take_along_axis(ordered, ranks, axis=1)).T[:, :, None]
    margin = np.where(high > low, (high - low) / 2, np.inf)
    tamed = np.where(np.isnan(lines), middle, np.clip(lines, low - margin, high + margin))
    if not clip and (untouched := (tamed == lines).all(axis=0)).sum() >= _FEWEST_ROWS:
        tamed = tamed[:, untouched]
    tamed = tamed - tamed.mean(axis=1, keepdims=True)
    return tamed / np.maximum(tamed.std(axis=1, keepdims=True), 1e-9)


def _select_predictors(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Forward selection for all targets at once: (d, d) slopes, and the variance left over."""
    d, n = lines.shape
    gram, targets = lines @ lines.T / n, np.arange(d)
    least_gain = max(0.08, 3 * np.log(n * d) / n)
    # For each target: every candidate's covariance with it, and own variance, given those chosen.
    shared, own, unexplained = gram.copy(), np.tile(np.diag(gram), (d, 1)), np.diag(gram).copy()
    chosen, going = np.zeros((d, d), bool), unexplained > 0.5
    factors: list[np.ndarray] = []
    for _ in range(_MOST_PREDICTORS):
        gains = np.where(own > 1e-4, shared**2 / np.maximum(own, 1e-4), 0)
        np.fill_diagonal(gains, 0)
        best = gains.round(9).argmax(axis=1)
        going &= (gains[targets, best] > least_gain * unexplained) & (unexplained > 1e-9)
        factor = gram[best] - sum(f * f[targets, best][:, None] for f in factors)
        factor *= (going / np.sqrt(np.maximum(own[targets, best], 1e-4)))[:, None]
        chosen[targets, best] |= going
        shared, own = shared - factor * np.diag(factor)[:, None], own - factor**2
        unexplained = unexplained - np.diag(factor) ** 2
        factors.append(factor)
    slopes = np.zeros((d, d))
    for j in np.flatnonzero(chosen.any(axis=1)):
        slopes[j, chosen[j]] = np.linalg.solve(
            gram[np.ix_(chosen[j], chosen[j])], gram[j, chosen[j]]
        )
    return slopes, unexplained


def _select_groups(
    sheet: Sheet, lines: np.ndarray, owners: np.ndarray, groupers: list[int]
) -> tuple[list[int | None], np.ndarray]:
    """For each line, the column whose groups leave least of its variance, and the share left."""
    best, left = np.full(len(lines), -1), np.full(len(lines), 1 - max(0.05, 15 / len(sheet)))
    values = np.ascontiguousarray(lines.T)
    totals = np.einsum("ij,ij->j", values, values)
    for j in groupers:
        groups = sheet.groups(j, sheet.edges(j)) + 1
        counts, n = np.bincount(groups), len(sheet)
        members = scipy.sparse.csc_array((np.ones(n), groups, np.arange(n + 1)))
        between = (1 / np.maximum(counts, 1)) @ (members @ values) ** 2
        # Generalised cross-validation, so that many small groups do not win by memorising.
        freedom = max(1 - np.count_nonzero(counts) / n, 1e-3)
        share = np.round((1 - between / np.maximum(totals, 1e-9 * n)) / freedom**2, 9)
        if sheet.n_levels[j] < 0:
            share = share * 1.1 + 0.03  # a category reads better, and a curve must earn its place
        better = (share < left) & (owners != j) & (freedom > 0.5)
        best[better], left[better] = j, share[better]
    return [None if j < 0 else int(j) for j in best], left
