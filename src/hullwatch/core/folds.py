"""Which rows to hold out for calibration, given how much each row resembles the one before."""

from collections.abc import Iterator

import numpy as np

Fold = tuple[np.ndarray, np.ndarray]  # rows to fit on, rows to score

_ENOUGH_HELD_OUT = 4000
_FEWEST_TO_MEASURE = 50
_MOST_TO_MEASURE = 2**17  # cells


def random_folds(n: int, rng: np.random.Generator) -> Iterator[Fold]:
    """Small folds of a small table; for a large one, only as many as calibration needs."""
    n_folds, held_out = min(n, 50 if n <= 50 else 20 if n <= 200 else 10 if n <= 1000 else 5), 0
    for held in np.array_split(rng.permutation(n), max(n_folds, n // 100_000)):
        yield np.delete(np.arange(n), held), held
        if (held_out := held_out + len(held)) >= _ENOUGH_HELD_OUT:
            return


def block_folds(n: int, memory: float) -> Iterator[Fold]:
    """Runs of adjacent rows, each kept apart from the rows that it would remember."""
    rows, gap = np.arange(n), min(int(2 * memory), n // 10)
    for held in np.array_split(rows, 10 if n <= 2000 else 5):
        apart = (rows < held[0] - gap) | (rows > held[-1] + gap)
        yield rows[apart], held[:: len(held) // _ENOUGH_HELD_OUT + 1]


def serial_memory(cells: np.ndarray, is_number: np.ndarray) -> float:
    """For about how many rows a typical dependent number remembers its value; 0 if none does.

    Sorting a table also makes neighbours alike, so what its sort keys explain is removed first.
    """
    head = cells[: max(2000, _MOST_TO_MEASURE // cells.shape[1])]
    if len(head) < _FEWEST_TO_MEASURE or not is_number.any():
        return 0.0
    values = _tamed(head[:, is_number])
    if not _is_dependent(values).any():
        return 0.0
    runs = _runs_of_sort_keys(head, is_number)
    if runs[-1] > len(head) / 5:
        return 0.0
    counts = np.bincount(runs)
    values -= (np.add.reduceat(values, counts.cumsum() - counts) / counts[:, None])[runs]
    values = values[:, _is_dependent(values)]
    if not values.size:
        return 0.0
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


def _is_dependent(values: np.ndarray) -> np.ndarray:
    variances = np.einsum("ij,ij->j", values, values)
    lagged = np.einsum("ij,ij->j", values[1:], values[:-1])
    chance = np.sqrt(2 * np.log(200 * values.shape[1]) / len(values))
    return (variances > 1e-12) & (lagged > max(0.3, chance) * variances)


def _runs_of_sort_keys(cells: np.ndarray, is_number: np.ndarray) -> np.ndarray:
    """Number the runs of rows that tie on every sort key: the first key, the second, and so on."""
    after, before = cells[1:], cells[:-1]
    rises, falls = after > before, after < before
    within = np.ones(len(after), bool)
    while True:
        n_rises, n_falls = rises[within].sum(axis=0), falls[within].sum(axis=0)
        changes = n_rises + n_falls
        is_key = np.minimum(n_rises, n_falls) == 0
        runs = np.concatenate([[0], np.cumsum(~within)])
        for j in np.flatnonzero(~is_number):  # a sorted category never returns to a level
            groups = np.unique(
                runs * (len(cells) + 2) + np.unique(cells[:, j], return_inverse=True)[1]
            )
            is_key[j] = len(groups) > runs[-1] + changes[j]
        keys = np.flatnonzero(is_key & (changes > 0))
        if not len(keys):
            return runs
        within &= ~(rises | falls)[:, keys].any(axis=1)
