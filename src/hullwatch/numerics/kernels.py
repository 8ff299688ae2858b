"""Small kernel matrices, held whole. Sums over many points belong to `pairwise`."""

import numpy as np


def squared_distances(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """(len(X), len(Y)) in float64, by one matrix product taken about the centre of Y."""
    centre = np.median(Y, axis=0)
    X, Y = X - centre, Y - centre
    squares = X @ (-2 * Y.T)
    squares += np.einsum("ij,ij->i", X, X)[:, None]
    squares += np.einsum("ij,ij->i", Y, Y)
    return np.maximum(squares, 0, out=squares)


def gaussian_kernel(squares: np.ndarray, gamma: float) -> np.ndarray:
    """exp(-gamma * squares), floored at 1e-300 as denormals are slow."""
    exponents = np.maximum(-gamma * squares, -690.0)
    return np.exp(exponents, out=exponents)
