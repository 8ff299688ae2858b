"""P-values for scores that have no clean reference, from a tail fitted to their own bulk."""

import numpy as np

from hullwatch.core.calibration import SMALLEST_P, benjamini_hochberg

_SUSPECT_SHARES = (0.08, 0.04, 0.02, 0.01)
_FEWEST_IN_TAIL = 8
_ENOUGH_OUTSIDE = 100  # rows, to fit a tail to them alone
_SHAPES = np.geomspace(0.02, 2.0, 28)[:, None] - 0.0199
_SHAPE_PRIOR = np.log(np.gradient(_SHAPES, axis=0)) - _SHAPES / 0.4
_SCALES = np.geomspace(0.1, 5.0, 120)[None, :]


def bulk_p_values(scores: np.ndarray, least_scale: float = 0.0) -> np.ndarray:
    """How likely an ordinary row of this table is to score as high as each row does.

    Ranks would always call some rows rare, and a tail fitted to all scores would stretch to
    cover the anomalies. So the top scores are distrusted: they are counted, but their values are
    not used. That suspect share shrinks in steps, and rows found along the way are set aside.
    A method whose scores have a natural unit may give the `least_scale` of a believable tail.
    """
    order = np.argsort(scores)
    ordered, found = scores[order], 0
    most = np.clip(10 / len(scores), _SUSPECT_SHARES[0], 0.25)  # a larger group is no anomaly
    for share in sorted({most, *_SUSPECT_SHARES}, reverse=True):
        p = _p_values(ordered, len(ordered) - found, share, least_scale)
        if share / 4 <= (clear := _clear_outliers(p)) / len(ordered) <= most:
            found = clear
    p_values = np.empty(len(scores))
    p_values[order] = p
    return p_values


def p_values_past_plateau(scores: np.ndarray, edge: float) -> np.ndarray:
    """`bulk_p_values` for a method whose scores pile up at the `edge` of the normal region.

    The pile would pass for the end of a short tail. So where enough rows are outside, a row must
    also stand out among those.
    """
    p_values = bulk_p_values(scores)
    if (outside := np.count_nonzero(scores > edge)) < _ENOUGH_OUTSIDE:
        return p_values
    among_outside = bulk_p_values(np.maximum(scores, edge))
    return np.maximum(p_values, np.where(scores > edge, among_outside, outside / len(scores)))


def _clear_outliers(p: np.ndarray) -> int:
    """How many of the top rows are significant alone, or as a group with a gap below it.

    A heavy tail has no gap, and setting its end aside would only make the rest look lighter.
    """
    after_gap = np.logical_or.accumulate(
        np.append(False, p[1:] < p[:-1] / 3) & benjamini_hochberg(p, 0.05)
    )
    return int(np.count_nonzero(after_gap | (p < 0.05 / len(p))))


def _p_values(ordered: np.ndarray, n: int, suspect: float, least_scale: float) -> np.ndarray:
    """Ranks within the bulk, then a tail fitted to the first `n` of the rising scores."""
    bulk = ordered[:n]
    window = min(max(3 * suspect, 0.15, 60 / n), 0.7)
    start = bulk[int((1 - window) * (n - 1))]
    first = ordered.searchsorted(start, "right")
    p = np.empty(len(ordered))
    rises = np.diff(ordered[:first], prepend=-np.inf) > 0
    p[:first] = 1 - np.maximum.accumulate(np.arange(first) * rises) / n
    excesses, m = ordered[first:] - start, n - first
    if m < min(_FEWEST_IN_TAIL, n / 4):
        # All but a few rows are tied, so there is no tail to fit; those few stand alone.
        p[first:] = ((len(ordered) - ordered.searchsorted(ordered[first:])) / len(ordered)) ** 2
    else:
        trusted = m - int(np.clip(suspect * n, min(2, m // 4), m / 2))
        # Counts score in clumps, and a fit inside one clump would find far too short a tail.
        wider = min(3 * window, 0.95)
        slope = (start - bulk[int((1 - wider) * (n - 1))]) / np.log(wider / window)
        least_scale = max(least_scale, slope / 2)
        p[first:] = m / n * _survival(excesses, trusted, m, least_scale)
    return np.maximum(p, SMALLEST_P)


def _survival(excesses: np.ndarray, trusted: int, m: int, least_scale: float) -> np.ndarray:
    """The posterior predictive of a generalised Pareto fit, censored after `trusted` of `m`."""
    unit = max(excesses[trusted // 2 : trusted].mean(), least_scale)
    sizes = np.minimum(excesses / unit, 1e200)
    picks = np.linspace(0, trusted - 1, min(trusted, 100)).round().astype(int)
    logs = np.log1p(_SHAPES[..., None] / _SCALES[..., None] * sizes[picks])
    likelihood = -trusted * (np.log(_SCALES) + (1 + 1 / _SHAPES) * logs.mean(axis=2))
    likelihood -= (m - trusted) * logs[..., -1] / _SHAPES
    # Real tails are only roughly Pareto, so no amount of rows is allowed to make the fit certain.
    posterior = likelihood * min(1, 1000 / m) + _SHAPE_PRIOR
    posterior[:, _SCALES[0] * unit < least_scale] = -np.inf
    weights = np.exp(posterior - posterior.max())
    likely = weights > 1e-6
    shapes, scales = (np.broadcast_to(a, likely.shape)[likely][:, None] for a in (_SHAPES, _SCALES))
    grid = np.expm1(np.linspace(0, 1, 200) ** 2 * np.log1p(sizes[-1]))
    curve = weights[likely] @ np.exp(-np.log1p(shapes * grid / scales) / shapes)
    curve = np.maximum(curve / weights[likely].sum(), SMALLEST_P)
    return np.exp(np.interp(np.log1p(sizes), np.log1p(grid), np.log(curve)))
