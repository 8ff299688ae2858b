"""Kernel matrices from the user, laid out as the points that `KernelSpace` expects."""

import numpy as np

from hullwatch.errors import InputError
from hullwatch.tables.frames import Rows, as_rows

MOST_ROWS = 10_000


def training_points(rows: Rows) -> tuple[Rows, float | None]:
    """The points of a square kernel matrix, and its diagonal's value if it has only one."""
    n, width = rows.data.shape
    if n != width or not n:
        raise InputError(f"a precomputed kernel matrix must be square, not {n} x {width}")
    if n > MOST_ROWS:
        raise InputError(
            f"a precomputed kernel may have {MOST_ROWS:,} rows, not {n:,}; "
            'SVDD with kernel="gaussian" scales further'
        )
    K = _numbers(rows)
    diagonal, slack = K.diagonal(), 1e-6 * np.abs(K.diagonal()).max()
    if diagonal.min() < 0 or np.abs(K - K.T).max() > slack:
        raise InputError("a precomputed kernel matrix must be symmetric, with no negative diagonal")
    # Halves are added, as whole numbers that count the rows would be set aside as an identifier.
    points = as_rows(np.column_stack([(K + K.T) / 2, diagonal, np.arange(n) + 0.5]))
    return points, float(diagonal.mean()) if np.ptp(diagonal) <= slack else None


def new_points(rows: Rows, n_training: int, diagonal: float | None) -> np.ndarray:
    """From kernel values against the training rows, and k(z, z) unless that is `diagonal`."""
    K = _numbers(rows)
    if K.shape[1] == n_training and diagonal is not None:
        K = np.column_stack([K, np.full(len(K), diagonal)])
    if K.shape[1] != n_training + 1:
        last = " and a last one for k(z, z), which varies" if diagonal is None else ""
        raise InputError(
            f"a precomputed kernel needs a column for each of {n_training} training rows{last}, "
            f"but {rows.source} has {K.shape[1]}"
        )
    return np.column_stack([K, np.zeros(len(K))])


def _numbers(rows: Rows) -> np.ndarray:
    K = np.asarray(rows.data)
    if K.dtype.kind not in "biuf" or not np.isfinite(K).all():
        raise InputError("a precomputed kernel matrix must hold only finite numbers")
    return K.astype(float, copy=False)
