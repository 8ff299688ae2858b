from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.convex.base import ArchetypeDetector
from hullwatch.numerics.archetypes import Mixing, alternate, best_start
from hullwatch.numerics.pairwise import PointIndex
from hullwatch.numerics.simplex import hull_weights

_REFIT_ROUNDS = 2
_MOST_WEIGHTS = 8  # neighbours are blind to what the weights leave out, so the elbow is too few


@dataclass(eq=False, repr=False)
class Archetypes(ArchetypeDetector):
    """Rows as mixtures of a few archetypes, themselves mixtures of rows (Cutler and Breiman).

    Each half of the problem is convex, but the whole is not, so the fit is a local optimum.

    Parameters
    ----------
    n_components : the number of archetypes; "auto" takes the elbow of the loss or, for
        "neighbors", one more than the columns, up to eight.
    method : "residual", the distance from the archetypes' hull (Sifa et al.); or "neighbors",
        the mean distance from a row's weights to the nearest training rows' (Cabero et al.).
    n_neighbors : for "neighbors", how many.
    n_init : the number of starts to compare.
    max_iter, tol : stop after this many rounds, or one that gains this small a share of the loss.

    >>> corners = np.array([[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]])
    >>> x = np.random.default_rng(0).dirichlet([0.3] * 3, 500) @ corners
    >>> model = Archetypes(n_components=3).fit(x)
    >>> sorted(np.rint(model.archetypes_).astype(int).tolist())
    [[0, 0], [0, 4], [4, 0]]
    >>> model.is_anomaly([[1.0, 1.0], [3.0, 3.0]])
    array([False,  True])
    """

    method: str = "residual"
    n_neighbors: int = 5
    n_init: int = 5
    max_iter: int = 500
    tol: float = 1e-5

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        settings.choice("method", self.method, ["residual", "neighbors"])
        self.n_neighbors_ = min(settings.count("n_neighbors", self.n_neighbors), len(X) - 1)
        super()._fit(X, rng)
        by_neighbors = self.method == "neighbors"
        self.index_ = PointIndex(hull_weights(X, self.vertices_)) if by_neighbors else None

    def _count(self, X: np.ndarray, rng: np.random.Generator) -> int:
        if self.method == "neighbors" and self.n_components == "auto":
            return min(_MOST_WEIGHTS, X.shape[1] + 1, len(X))
        return super()._count(X, rng)

    def _solve(
        self, X: np.ndarray, k: int, start: Mixing | None, rng: np.random.Generator
    ) -> Mixing:
        rounds, tol = _REFIT_ROUNDS, settings.positive("tol", self.tol, or_zero=True)
        if start is None:
            rounds = settings.count("max_iter", self.max_iter)
            start = best_start(X, k, settings.count("n_init", self.n_init), rng)
        solution = alternate(X, start, rounds, tol)
        mixing, self.objective_, self.duality_gap_, self.n_iter_, self.converged_ = solution
        return mixing

    def _score(self, X: np.ndarray) -> np.ndarray:
        if self.index_ is None:
            return super()._score(X)
        return self.index_.nearest(hull_weights(X, self.vertices_), self.n_neighbors_)[0].mean(1)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        if self.index_ is None:
            return super()._leave_one_out(X)
        return self.index_.nearest(None, self.n_neighbors_)[0].mean(axis=1)
