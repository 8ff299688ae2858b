"""Lloyd's k-means, from a k-means++ start."""

import numpy as np
from scipy.sparse import csc_array
from scipy.spatial.distance import cdist

from hullwatch.numerics.threads import map_rows


def kmeans(
    X: np.ndarray, k: int, rng: np.random.Generator, max_iter: int, tol: float = 0.0
) -> tuple[np.ndarray, np.ndarray, int]:
    """The centres, each row's cluster, and the rounds taken. Ties may leave fewer than `k`.

    It stops early once a round moves no more than the share `tol` of the rows.
    """
    centres, labels = _spread_out(X, k, rng), np.full(len(X), -1)
    for n_iter in range(1, max_iter + 1):
        before, labels = labels, _nearest(X, centres)
        labels = np.cumsum(np.bincount(labels) > 0)[labels] - 1  # an empty cluster drops out
        membership = csc_array((np.ones(len(X)), labels, np.arange(len(X) + 1)))
        centres = membership @ X / np.bincount(labels)[:, None]
        if np.mean(labels != before) <= tol:
            return centres, labels, n_iter
    return centres, labels, max_iter


def _spread_out(X: np.ndarray, k: int, rng: np.random.Generator) -> np.ndarray:
    """Up to `k` rows, each drawn in proportion to its squared distance from those before."""
    chosen, squares = [int(rng.integers(len(X)))], np.full(len(X), np.inf)
    while len(chosen) < k:
        squares = np.minimum(squares, cdist(X, X[chosen[-1:]], "sqeuclidean")[:, 0])
        if not squares.any():
            break
        chosen.append(rng.choice(len(X), p=squares / squares.sum()))
    return X[chosen]


def _nearest(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return map_rows(lambda rows: cdist(rows, centres, "sqeuclidean").argmin(axis=1), X)
