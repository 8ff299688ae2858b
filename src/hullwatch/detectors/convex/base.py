"""What the detectors that describe rows as mixtures of a few extreme ones have in common."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.core.sample import Sample
from hullwatch.detectors.convex.bulk import tame_rows
from hullwatch.errors import InputError, warn_stopped_short
from hullwatch.numerics.archetypes import Mixing, elbow
from hullwatch.numerics.archetypoids import nearest_rows
from hullwatch.numerics.simplex import hull_residuals, hull_weights
from hullwatch.numerics.threads import map_rows
from hullwatch.tables.frames import as_rows

_TRIM = 0.1  # the outermost share of rows, which cannot be archetypes if there may be anomalies
_INWARD = 1e-3  # the weight of the distance from the centre, which ranks rows inside the hull


@dataclass(eq=False, repr=False)
class ArchetypeDetector(Detector):
    """The distance from the hull of a few archetypes, which a subclass finds in `_solve`."""

    n_components: int | str = "auto"

    saturates = True  # an extreme training row can become an archetype, and vouch for itself

    _start = None  # in a refit: the cells of the full fit's support rows, and their weights

    @abstractmethod
    def _solve(
        self, X: np.ndarray, k: int, start: Mixing | None, rng: np.random.Generator
    ) -> Mixing:
        """Find `k` archetypes of centred rows, and set `objective_`, `n_iter_`, `converged_`."""

    @property
    def archetypes_(self) -> np.ndarray:
        """In the input's units: the numbers, then the shares of the levels of any categories."""
        return self.embedding_.in_input_units(self._on_columns(self.vertices_), np.zeros(()))[0]

    def weights(self, X: Any) -> np.ndarray:
        """For each row, the shares of the archetypes in the mixture that is nearest to it."""
        return hull_weights(self._points(X), self.vertices_)

    def _points(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._coordinates(self._features(self._cells(as_rows(X))))

    def _coordinates(self, X: np.ndarray) -> np.ndarray:
        """Features, in the space where the hull lies."""
        return X

    def _on_columns(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `_coordinates`."""
        return points

    def _trusted_rows(self, X: np.ndarray) -> np.ndarray:
        return tame_rows(X, _TRIM if self.contaminated else 0.0)

    def _fit_sample(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        X = super()._fit_sample(sample, rng)
        self._warm_start: Any = sample.cells[self.support_], self.mixing_
        return X

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        rows = self._trusted_rows(X)
        points = self._coordinates(X[rows])
        centre = points.mean(axis=0)
        points -= centre
        start = None
        if self._start is not None:
            cells, weights = self._start
            support = self._coordinates(self._features(cells)) - centre
            start = Mixing(nearest_rows(points, support), weights[: len(points)])
        k = self._count(points, rng) if start is None else len(start.weights)
        mixing = self._solve(points, k, start, rng)
        self.n_components_, self.support_, self.mixing_ = k, rows[mixing.rows], mixing.weights
        self.vertices_ = centre + mixing.archetypes(points)
        if start is None and not self.converged_:
            message = f"{type(self).__name__} stopped short of an optimum: raise max_iter"
            warn_stopped_short(message)

    def _count(self, X: np.ndarray, rng: np.random.Generator) -> int:
        if self.n_components == "auto":
            return elbow(X, rng)
        if (k := settings.count("n_components", self.n_components)) > len(X):
            raise InputError(f"n_components={k} is more than the {len(X)} rows to fit on")
        return k

    def _score(self, X: np.ndarray) -> np.ndarray:
        centre = self.vertices_.mean(axis=0)

        def distance(rows: np.ndarray) -> np.ndarray:
            points = self._coordinates(rows)
            outside, inside = hull_residuals(points, self.vertices_), points - centre
            squares = np.einsum("ij,ij->i", outside, outside)
            return np.sqrt(squares + _INWARD**2 * np.einsum("ij,ij->i", inside, inside))

        return map_rows(distance, X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        # The rows that shape the hull must be few beside those that set the threshold.
        return self._score(X) if len(X) > 500 * len(self.support_) else None

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        copy._start = self._warm_start
        return copy
