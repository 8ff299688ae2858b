"""Which rows to hold out for calibration, such that no row that stays can vouch for them."""

from collections.abc import Iterator

import numpy as np

Fold = tuple[np.ndarray, np.ndarray]  # rows to fit on, rows to score

_ENOUGH_HELD_OUT = 4000


def random_folds(groups: np.ndarray, rng: np.random.Generator) -> Iterator[Fold]:
    """Small folds of a small table; for a large one, only as many as calibration needs.

    Rows with the same number in `groups` are held out together.
    """
    n, held_out = groups.max() + 1, 0
    n_folds = n if n <= 50 else 20 if n <= 200 else 10 if n <= 1000 else max(5, n // 100_000)
    fold_of = (rng.permutation(n) % n_folds)[groups]
    for fold in range(n_folds):
        held = np.flatnonzero(fold_of == fold)
        yield np.flatnonzero(fold_of != fold), held
        if (held_out := held_out + len(held)) >= _ENOUGH_HELD_OUT:
            return


def block_folds(n: int, memory: float) -> Iterator[Fold]:
    """Runs of adjacent rows, each kept apart from the rows that it would remember."""
    rows, gap = np.arange(n), min(int(2 * memory), n // 10)
    for held in np.array_split(rows, 10 if n <= 2000 else 5):
        apart = (rows < held[0] - gap) | (rows > held[-1] + gap)
        yield rows[apart], held[:: len(held) // _ENOUGH_HELD_OUT + 1]


def copied_rows(cells: np.ndarray, is_number: np.ndarray) -> np.ndarray | None:
    """A group number for each row, shared by its copies; None if copies are no concern.

    Rows of counts and levels repeat by nature, and so does a very common row: fresh rows will
    repeat them too. Rows with a finely measured number repeat only because they were copied.
    """
    # Copies share their first number, so one sort clears most tables.
    if not is_number.any() or _share_distinct(cells[:, is_number.argmax()]) > 0.98:
        return None
    mixers = np.random.default_rng(0).integers(2**63, size=cells.shape[1], dtype=np.uint64) | 1
    bits = np.ascontiguousarray(cells).view(np.uint64)
    keys = (bits ^ (bits >> np.uint64(32))) @ mixers
    if _share_distinct(keys) > 0.98:
        return None
    _, firsts, groups, counts = np.unique_all(keys)
    if len(firsts) < 20 or not _is_finely_measured(cells[firsts[:2000]][:, is_number]):
        return None
    common = (counts > max(5, 2 * np.median(counts)))[groups]
    return np.unique_inverse(np.where(common, len(counts) + np.arange(len(cells)), groups))[1]


def _share_distinct(values: np.ndarray) -> float:
    ordered = np.sort(values)
    return (np.count_nonzero(ordered[1:] > ordered[:-1]) + 1) / len(values)


def _is_finely_measured(distinct_rows: np.ndarray) -> bool:
    """Whether one column nearly tells the rows apart, or three columns have many values."""
    shares = np.array([_share_distinct(values) for values in distinct_rows.T])
    return bool(shares.max() > 0.8 or np.count_nonzero(shares * len(distinct_rows) > 50) >= 3)
