from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.convex.archetypoids import Archetypoids
from hullwatch.detectors.convex.bulk import tame_rows
from hullwatch.detectors.convex.curves import adjusted_fence, outside_boxplots, spline_basis
from hullwatch.errors import InputError
from hullwatch.numerics.archetypoids import Choice
from hullwatch.numerics.simplex import hull_residuals


class Importances(NamedTuple):
    """Shares of the squared residuals, with a row for each curve and a column for each variable."""

    local: np.ndarray  # of a curve's, due to each variable: rows sum to 1
    marginal: np.ndarray  # of a variable's, due to each curve: columns sum to 1


@dataclass(eq=False, repr=False)
class FADALARA(Archetypoids):
    """Robust archetypoids of curves, from subsamples (CRO-FADALARA of Vinué and Epifanio).

    A row is a curve on an even grid, or several variables' curves end to end. Besides the
    calibrated `is_anomaly`, `outliers_` gives the paper's own verdict on the training curves.

    Parameters
    ----------
    n_components, loss, quantile, n_candidates, max_iter : as in `Archetypoids`.
    n_variables : the number of equally long curves in each row.
    n_basis : smooth each curve with this many cubic B-splines; None keeps its points.
    clean : first set aside the curves that leave the pointwise boxplots, as `cleaned_`.
    subsample_size, max_subsamples : each subsample holds the best archetypoids so far and rows
        not yet used. The set with the least loss on all rows is kept.

    >>> rng, t = np.random.default_rng(0), np.linspace(0, 6, 40)
    >>> curves = rng.uniform(1, 2, (60, 1)) * np.sin(t) + rng.normal(0, 0.02, (60, 40))
    >>> curves[7, 8:13] -= 0.2
    >>> int(FADALARA(n_components=2, scale=False).fit(curves).training_scores_.argmax())
    7
    """

    loss: str = "bisquare"
    n_variables: int = 1
    n_basis: int | None = None
    clean: bool = True
    subsample_size: int = 100
    max_subsamples: int = 20

    @property
    def fence_(self) -> float:
        """The adjusted boxplot's upper fence, for the scores of the curves not cleaned."""
        return adjusted_fence(np.delete(self.training_scores_, self.cleaned_))

    @property
    def outliers_(self) -> np.ndarray:
        """The numbers of the training curves that were cleaned, or that score above `fence_`."""
        return np.union1d(self.cleaned_, np.flatnonzero(self.training_scores_ > self.fence_))

    def importances(self, X: Any) -> Importances:
        """How much each variable adds to each curve's residual, and each curve to a variable's."""
        residuals = hull_residuals(self._points(X), self.vertices_)
        squares = np.square(self._by_variable(residuals)).sum(axis=2) + np.finfo(float).tiny
        return Importances(squares / squares.sum(axis=1, keepdims=True), squares / squares.sum(0))

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        n_points, extra = divmod(X.shape[1], settings.count("n_variables", self.n_variables))
        if (self.n_variables > 1 or self.n_basis) and not self.profile_.is_number.all():
            raise InputError(f"curves must be numbers, so ignore the rest ({self.schema_})")
        if extra:
            raise InputError(
                f"{X.shape[1]} columns do not divide into n_variables={self.n_variables} curves"
            )
        self.basis_ = None
        if self.n_basis is not None:
            if settings.count("n_basis", self.n_basis, least=4) > n_points:
                raise InputError(f"n_basis must not exceed the {n_points} points of a curve")
            self.basis_ = spline_basis(n_points, self.n_basis)
        settings.choice("clean", self.clean, [True, False])
        self.cleaned_ = np.flatnonzero(self.clean and outside_boxplots(X))
        super()._fit(X, rng)

    def _trusted_rows(self, X: np.ndarray) -> np.ndarray:
        rows = np.delete(np.arange(len(X)), self.cleaned_)
        return rows[tame_rows(X[rows])]

    def _choose(self, X: np.ndarray, k: int, rng: np.random.Generator) -> Choice:
        size = settings.count("subsample_size", self.subsample_size, least=k + 1)
        settings.count("max_subsamples", self.max_subsamples)
        if len(X) <= size:
            return super()._choose(X, k, rng)
        order, everyone = rng.permutation(len(X)), self._search(X)
        first = super()._choose(X[order[:size]], k, rng)
        best = first._replace(rows=order[first.rows], loss=everyone.loss(order[first.rows]))
        for at in range(size, len(X), size - k)[: self.max_subsamples - 1]:
            rows = np.concatenate([best.rows, order[at : at + size - k]])
            choice = self._improve(self._search(X[rows]), np.arange(k))
            if (loss := everyone.loss(rows[choice.rows])) < best.loss:
                best = choice._replace(rows=rows[choice.rows], loss=loss)
        return best

    def _coordinates(self, X: np.ndarray) -> np.ndarray:
        return X if self.basis_ is None else self._map_curves(X, self.basis_)

    def _on_columns(self, points: np.ndarray) -> np.ndarray:
        return points if self.basis_ is None else self._map_curves(points, self.basis_.T)

    def _map_curves(self, X: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        return (X.reshape(-1, len(matrix)) @ matrix).reshape(-1, self.n_variables * len(matrix.T))

    def _by_variable(self, X: np.ndarray) -> np.ndarray:
        return X.reshape(len(X), self.n_variables, X.shape[1] // self.n_variables)
