"""Which training rows a fit can trust not to drag it away from the rest."""

import numpy as np

_WILD = 1e4  # times the bulk's radius; beside such a row, inner products lose the others


def tame_rows(X: np.ndarray, trim: float = 0.0) -> np.ndarray:
    """The numbers of all rows but wild ones, and but the share `trim` furthest from the middle."""
    sample = np.sort(X[:: len(X) // 128 + 1], axis=0)
    offsets = X - sample[len(sample) // 2]
    squares = np.einsum("ij,ij->i", offsets, offsets)
    ordered = np.sort(squares)
    radius = ordered[int(0.98 * (len(X) - 1))]
    limit = ordered[len(X) - 1 - int(trim * len(X))]
    return np.flatnonzero(squares <= min(limit, _WILD**2 * radius if radius else np.inf))
