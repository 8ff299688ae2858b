"""Inner products in the feature space of a kernel."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from hullwatch.numerics.gaussian_sums import gaussian_sums
from hullwatch.numerics.kernels import gaussian_kernel
from hullwatch.numerics.threads import Result, chunks, thread_limit, thread_map

KINDS = ("gaussian", "linear", "polynomial", "precomputed")

_PAIRS_PER_TASK = 2**16
_WORTH_THREADS = 2**20  # pairs
_WILD = 1e5  # gamma |x|^2, beyond which a matrix product loses the digits of a distance
_LARGEST = 1e60  # of a coordinate raised to the degree, so that squared kernel values are finite


@dataclass(frozen=True, eq=False)
class KernelSpace:
    """A kernel, applied to points that `place` has prepared.

    A precomputed point is its row of kernel values, then k(x, x), then its own column's number.

    >>> space = KernelSpace("polynomial", np.zeros(1), gamma=1.0, degree=2, coef0=1.0)
    >>> space.matrix(np.array([[1.0], [2.0]]), np.array([[3.0]])).ravel()
    array([16., 49.])
    """

    kind: str
    origin: np.ndarray  # distances keep more digits about a point amid the data
    gamma: float = 1.0
    degree: int = 1
    coef0: float = 0.0
    exact: bool = True  # False lets Gaussian sums use float32

    def __post_init__(self) -> None:
        if self.kind not in KINDS or self.origin.ndim != 1:
            raise ValueError("this is no known kernel")

    def place(self, X: np.ndarray) -> np.ndarray:
        if self.kind == "precomputed":
            return X
        points, limit = X - self.origin, _LARGEST ** (1 / self.degree)
        return np.clip(points, -limit, limit, out=points)

    def diagonal(self, X: np.ndarray) -> np.ndarray:
        """k(x, x) for each point."""
        if self.kind == "precomputed":
            return X[:, -2].copy()
        if self.kind == "gaussian":
            return np.ones(len(X))
        return self._of_products(np.einsum("ij,ij->i", X, X))

    def matrix(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """k(x, y) for all pairs, in float64."""
        values = np.empty((len(X), len(Y)))

        def work(part: slice) -> None:
            values[part] = self._block(X[part], Y)

        _map_blocks(work, X, Y)
        return values

    def sums(self, X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`matrix(X, Y) @ weights`, in bounded memory."""
        if self.kind == "linear":
            return np.einsum("ij,j->i", X, np.einsum("i,ij->j", weights, Y))
        if self.exact or self.kind != "gaussian":
            return self._exact_sums(X, Y, weights)
        if not (wild := self.gamma * np.einsum("ij,ij->i", X, X) > _WILD).any():
            return gaussian_sums(X, Y, weights, self.gamma)
        sums = np.empty(len(X))
        sums[~wild] = gaussian_sums(X[~wild], Y, weights, self.gamma)
        sums[wild] = self._exact_sums(X[wild], Y, weights)
        return sums

    def _exact_sums(self, X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.concatenate(_map_blocks(lambda part: self._block(X[part], Y) @ weights, X, Y))

    def _block(self, X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        if self.kind == "precomputed":
            return X[:, Y[:, -1].astype(np.intp)]
        if self.kind != "gaussian":
            return self._of_products(X @ Y.T)
        norms = np.einsum("ij,ij->i", X, X)
        squares = X @ (-2 * Y.T)
        squares += norms[:, None]
        squares += np.einsum("ij,ij->i", Y, Y)
        if (wild := self.gamma * norms > _WILD).any():
            squares[wild] = cdist(X[wild], Y, "sqeuclidean")
        return gaussian_kernel(squares, self.gamma)

    def _of_products(self, products: np.ndarray) -> np.ndarray:
        if self.kind == "linear":
            return products
        base = self.gamma * products + self.coef0
        power = base.copy()
        for _ in range(self.degree - 1):  # many times faster than `**`
            power *= base
        return power


def _map_blocks(work: Callable[[slice], Result], X: np.ndarray, Y: np.ndarray) -> list[Result]:
    with thread_limit(1 if len(X) * len(Y) < _WORTH_THREADS else None):
        return thread_map(work, chunks(len(X), _PAIRS_PER_TASK // max(len(Y), 1) + 16))
