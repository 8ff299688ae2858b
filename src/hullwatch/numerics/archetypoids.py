"""Archetypoids: the few rows whose convex hull leaves the least loss, found by swaps."""

from typing import NamedTuple

import numpy as np

from hullwatch.numerics.simplex import minima_after_swap, minimise_on_simplex
from hullwatch.numerics.threads import chunks, thread_map

_ZERO = 1e-11  # a squared residual below this share of the mean squared length is rounding
_CELLS = 2**16  # rows times candidates, judged in one piece


class Choice(NamedTuple):
    rows: np.ndarray
    loss: float
    n_iter: int
    converged: bool


class SwapSearch:
    """The loss of sets of rows of a centred matrix, and a local search among those sets.

    The loss is the sum of squared residual norms or, given a `quantile`, of their bisquares,
    which level off at that quantile of the norms that are not zero.
    """

    def __init__(self, X: np.ndarray, quantile: float | None) -> None:
        self.X, self.quantile = X, quantile
        self.lengths = np.einsum("ij,ij->i", X, X)
        self.zero = _ZERO * float(self.lengths.mean())

    def loss(self, rows: np.ndarray) -> float:
        return float(self._losses(self._project(rows)[-1][None])[0])

    def improve(self, start: np.ndarray, n_candidates: int, max_iter: int) -> Choice:
        """Give each place in turn to its best candidate, until a whole round changes nothing."""
        rows, k = start.copy(), len(start)
        gram, cross, A, squares = self._project(rows)
        loss, settled, turns = float(self._losses(squares[None])[0]), 0, 0
        while settled < k < len(self.X) and turns < max_iter * k:
            place = turns % k
            candidates = self._shortlist(rows, place, A, squares)[:n_candidates]
            losses = self._try(candidates, rows, place, gram, cross, A)
            turns, settled = turns + 1, settled + 1
            if losses.min() < loss * (1 - 1e-9) - self.zero:
                rows[place], loss, settled = candidates[losses.argmin()], float(losses.min()), 0
                gram, cross, A, squares = self._project(rows)
        return Choice(rows, loss, max(-(-turns // k), 1), settled == k or k == len(self.X))

    def _project(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        cross = self.X @ self.X[rows].T
        gram, A = cross[rows], np.zeros(cross.shape)
        return gram, cross, A, self.lengths + minimise_on_simplex(gram, cross, A)

    def _shortlist(
        self, rows: np.ndarray, place: int, A: np.ndarray, squares: np.ndarray
    ) -> np.ndarray:
        """The other rows, by their distance from where the present weights want this vertex."""
        shares = A[:, place]
        if self.quantile is not None:  # as in reweighted least squares
            shares = shares * self._headroom(squares[None])[1][0] ** 2
        pull = shares @ self.X - shares @ A @ self.X[rows]
        target = self.X[rows[place]] + pull / max(shares @ A[:, place], 1e-12)
        distances = self.lengths - 2 * (self.X @ target)
        distances[rows] = np.inf
        return np.argsort(distances, kind="stable")[: -len(rows)]

    def _try(
        self,
        candidates: np.ndarray,
        rows: np.ndarray,
        place: int,
        gram: np.ndarray,
        cross: np.ndarray,
        A: np.ndarray,
    ) -> np.ndarray:
        def judge(part: slice) -> np.ndarray:
            with_points = self.X[candidates[part]] @ self.X.T
            with_vertices = with_points.take(rows, axis=1)
            with_vertices[:, place] = self.lengths[candidates[part]]
            minima = minima_after_swap(gram, cross, A, place, with_vertices, with_points)
            return self._losses(self.lengths + minima)

        return np.concatenate(thread_map(judge, chunks(len(candidates), _CELLS // len(A) + 1)))

    def _losses(self, squares: np.ndarray) -> np.ndarray:
        """One loss for each row of squared residual norms."""
        if self.quantile is None:
            return np.maximum(squares.sum(axis=1), 0)
        cutoffs, headroom = self._headroom(squares)
        return cutoffs / 6 * (1 - headroom * headroom * headroom).sum(axis=1)

    def _headroom(self, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's squared cutoff c^2, and 1 - (r / c)^2 for its norms r, but not below 0."""
        n = squares.shape[1]
        ranks = n - 1 - (1 - (self.quantile or 1)) * ((squares > self.zero).sum(axis=1) - 1)
        at = np.minimum(ranks + 1e-9, n - 1).astype(int)
        cutoffs = np.maximum(np.sort(squares)[np.arange(len(squares)), at], self.zero or 1e-300)
        return cutoffs, 1 - np.clip(squares / cutoffs[:, None], 0, 1)


def nearest_rows(X: np.ndarray, points: np.ndarray, distinct: bool = False) -> np.ndarray:
    """The row of `X` nearest to each point; with `distinct`, the nearest that is not taken."""
    distances = np.einsum("ij,ij->i", X, X) - 2 * points @ X.T
    if distinct:
        for j in range(len(points)):
            distances[j + 1 :, distances[j].argmin()] = np.inf
    return distances.argmin(axis=1)
