"""Measuring how far each row remembers the rows before it."""

from collections.abc import Iterator

import numpy as np

from hullwatch.tables.profile import as_codes

_FEWEST_ROWS = 50
_MOST_CELLS = 2**16
_MOST_STREAMS = 8  # series that take turns with no column to tell them apart
_STRETCH = 50  # rows over which a sort key's effect is taken to be straight


def serial_memory(cells: np.ndarray, is_number: np.ndarray) -> float:
    """For about how many rows a typical dependent number remembers its value; 0 if none does.

    Sorting a table also makes neighbours alike, so what its sort keys explain is removed first.
    The rows may interleave several series, such as one for each machine.
    """
    head = cells[: max(2000, _MOST_CELLS // cells.shape[1])]
    if len(head) < _FEWEST_ROWS or not is_number.any():
        return 0.0
    values = unsorted = _tamed(head[:, is_number])
    if _dependence(values).any():
        values, unsorted = _without_sort_keys(values, head, is_number)
    trials = [
        (_dependence(_by_stream(unsorted[:1000], streams[:1000])), streams)
        for streams in _ways_to_interleave(head[:, ~is_number])
    ]
    dependence, streams = max(trials, key=lambda trial: trial[0].sum())
    if not dependence.any():
        return 0.0
    n_streams = len(streams) ** 2 / np.square(np.bincount(streams)).sum()
    return float(n_streams * _memory(_by_stream(values[:, dependence > 0], streams)))


def _ways_to_interleave(categories: np.ndarray) -> Iterator[np.ndarray]:
    """Each row's stream: one for all, then by each category, then in strict turns."""
    rows = np.arange(len(categories))
    yield np.zeros_like(rows)
    for values in categories.T[:20]:
        if values[~np.isnan(values)].max(initial=0) < min(len(rows), 1000) / 20:
            yield as_codes(values) + 1
    for n_streams in range(2, min(_MOST_STREAMS, len(rows) // 25) + 1):
        yield rows % n_streams


def _by_stream(values: np.ndarray, streams: np.ndarray) -> np.ndarray:
    order = np.argsort(streams, kind="stable")
    return _less_means(values.take(order, axis=0), np.diff(streams[order]) > 0)


def _less_means(values: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """Subtract the mean of each run of rows; `breaks` marks the rows after which one ends."""
    starts = np.append(0, np.flatnonzero(breaks) + 1)
    counts = np.diff(starts, append=len(values))
    return values - np.repeat(np.add.reduceat(values, starts) / counts[:, None], counts, axis=0)


def _memory(values: np.ndarray) -> float:
    power = np.abs(np.fft.rfft(values, 2 * len(values), axis=0)) ** 2
    covariances = np.fft.irfft(power, axis=0)[: len(values)]
    correlations = (covariances / covariances[0]).mean(axis=1)
    return float(correlations[: np.argmax(correlations < 0.05)].sum())


def _tamed(values: np.ndarray) -> np.ndarray:
    finite = np.isfinite(values)
    ordered = np.sort(np.where(finite, values, np.nan), axis=0)
    ranks = np.multiply.outer([0.02, 0.5, 0.98], np.maximum(finite.sum(axis=0) - 1, 0))
    low, middle, high = np.nan_to_num(np.take_along_axis(ordered, ranks.astype(int), axis=0))
    tamed = np.where(finite, np.clip(values, low, high), middle) - middle
    tamed /= np.where(high > low, high - low, 1)
    return tamed - tamed.mean(axis=0)


def _dependence(values: np.ndarray) -> np.ndarray:
    """Each column's correlation with the row before, or 0 where that is slight or mere chance."""
    variances = np.einsum("ij,ij->j", values, values)
    lagged = np.einsum("ij,ij->j", values[1:], values[:-1])
    chance = np.sqrt(2 * np.log(1000 * values.shape[1]) / len(values))
    correlations = lagged / np.maximum(variances, 1e-12)
    return np.where(correlations > max(0.3, chance), correlations, 0)


def _without_sort_keys(
    values: np.ndarray, cells: np.ndarray, is_number: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The values less the means of the runs that tie on the keys, and that less any trend.

    A column that keeps rising may be a key or a clock. A key explains the others by a smooth
    curve and leaves noise; beside a clock, they go on wandering.
    """
    breaks, rising = _sort_keys(cells, is_number)
    values = _less_means(values, breaks)
    if not rising.any():
        return values, values
    rows = np.arange(len(values))
    breaks = breaks | (rows[1:] % min(_STRETCH, len(rows) // 4) == 0)
    rest, time = _less_means(values, breaks), _less_means(rows[:, None] * 1.0, breaks)
    starts, stretch = np.append(0, np.flatnonzero(breaks) + 1), np.append(0, breaks.cumsum())
    slopes = np.add.reduceat(rest * time, starts) / np.maximum(np.add.reduceat(time**2, starts), 1)
    rest -= slopes[stretch] * time
    wandering = ~rising[is_number] & (rest.var(axis=0) > 0.02 * values.var(axis=0))
    return values, rest * wandering


def _sort_keys(cells: np.ndarray, is_number: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the long runs of rows that tie on the keys end, and any last keys with short runs."""
    after, before = cells[1:], cells[:-1]
    rises, falls = after > before, after < before
    breaks = np.zeros(len(after), bool)
    while True:
        n_rises, n_falls = rises[~breaks].sum(axis=0), falls[~breaks].sum(axis=0)
        changes = n_rises + n_falls
        is_key = np.minimum(n_rises, n_falls) == 0
        runs = np.append(0, breaks.cumsum())
        for j in np.flatnonzero(~is_number):  # a sorted category never returns to a level
            levels = np.unique(cells[:, j], return_inverse=True)[1]
            is_key[j] = len(np.unique(runs * len(cells) + levels)) > runs[-1] + changes[j]
        is_key &= changes > 0
        coarse = is_key & (changes + runs[-1] < len(cells) / 5)
        if not coarse.any():
            return breaks, is_key
        breaks |= (rises | falls)[:, coarse].any(axis=1)
