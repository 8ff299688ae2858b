"""The members of AutoDetector that see rows as points. Each gives a few scores on a log scale."""

from dataclasses import dataclass

import numpy as np

from hullwatch.auto.axes import Ranks, Squash
from hullwatch.numerics.gaussian import Gaussian, minimum_determinant
from hullwatch.numerics.pairwise import PointIndex
from hullwatch.numerics.reconstruction import reconstruction_error

_CORE_ROWS = 512


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """Scores a row against its nearest reference rows, on rescaled axes.

    The three scores are the error of rebuilding the row from its neighbours, the distance to the
    nearest, and the row's sparsity over its neighbours'.
    """

    squash: Squash | Ranks
    index: PointIndex
    k: int
    sparsity: np.ndarray  # each reference row's mean distance to its three nearest
    floor: float  # added to distances, so that duplicates have a finite log

    @classmethod
    def fit(cls, X: np.ndarray, squash: Squash | Ranks, k: int) -> "Neighbourhood":
        index, k = PointIndex(squash(X)), min(k, len(X) - 1)
        distances = index.nearest(None, min(k, 10))[0]
        floor = float(0.05 * distances.mean() + 1e-4)
        return cls(squash, index, k, distances[:, :3].mean(axis=1) + floor, floor)

    def scores(self, squashed: np.ndarray | None) -> np.ndarray:
        """(n, 3). None stands for the reference rows, each of them left out."""

        def summarise(queries: np.ndarray, distances: np.ndarray, rows: np.ndarray) -> np.ndarray:
            error = reconstruction_error(queries, self.index.points, rows, self.floor)
            sparsity = distances[:, :3].mean(axis=1) + self.floor
            ratio = sparsity / self.sparsity.take(rows[:, :10]).mean(axis=1)
            return np.log([error, distances[:, 0] + self.floor, ratio]).T

        return self.index.map_nearest(squashed, self.k, summarise, shape=(3,))


@dataclass(frozen=True, eq=False)
class Neighbours:
    """For clean training rows: neighbourhoods under two scalings, as neither suits every table."""

    by_range: Neighbourhood
    by_rank: Neighbourhood

    @classmethod
    def fit(cls, X: np.ndarray) -> tuple["Neighbours", np.ndarray]:
        """The member, and its scores of `X` with each row left out."""
        low, middle, high = np.quantile(X, [0.001, 0.5, 0.999], axis=0)
        span = np.where(high - low > 1e-6, high - low, np.ptp(X, axis=0))
        by_range = Squash(middle, np.where(span > 1e-6, span, 1.0))
        parts = [Neighbourhood.fit(X, squash, 15) for squash in (by_range, Ranks.fit(X))]
        return cls(*parts), np.hstack([part.scores(None) for part in parts])

    def scores(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([part.scores(part.squash(X)) for part in (self.by_range, self.by_rank)])


@dataclass(frozen=True, eq=False)
class Core:
    """For rows that hold anomalies: distances from the more ordinary half of them.

    Anomalies that come in groups are each other's neighbours, so only the core may vouch for a
    row. The scores are a robust Mahalanobis distance, the error of rebuilding the row from the
    core, and how far it lies along, and either way along, the line from the core to the suspects.
    """

    gaussian: Gaussian
    neighbourhood: Neighbourhood
    direction: np.ndarray
    offset: float

    @classmethod
    def fit(cls, X: np.ndarray, suspicion: np.ndarray) -> tuple["Core", np.ndarray]:
        """The member and its scores of `X`: shuffled rows, with a first guess at their oddness."""
        n, d = X.shape
        if d <= 100 and n >= 5 * d:
            gaussian = minimum_determinant(np.clip(X[:4000], -1e3, 1e3), 0.7, ridge=1e-4)
        else:
            gaussian = Gaussian(np.median(X, axis=0), np.eye(d))
        distance = _log_distance(gaussian, X)
        suspicion = 2 * standardised(distance) + standardised(suspicion)
        core = np.sort(np.argsort(suspicion, kind="stable")[: max(n // 2, 2)])

        centre = np.median(X[core], axis=0)
        scale = np.abs(X[core] - centre).mean(axis=0) + 0.1
        neighbourhood = Neighbourhood.fit(X[core[:_CORE_ROWS]], Squash(centre, scale), 10)
        squashed = neighbourhood.squash(X)
        error = neighbourhood.scores(squashed)[:, 0]
        error[core[:_CORE_ROWS]] = neighbourhood.scores(None)[:, 0]

        ranked = squashed[np.argsort(suspicion + 2 * standardised(error), kind="stable")]
        rest, suspects = np.split(ranked, [int(0.9 * n)])
        fit = Gaussian.fit(rest, ridge=0.1 * squashed.var(axis=0).mean() + 1e-9)
        direction = np.linalg.solve(fit.covariance, suspects.mean(axis=0) - fit.mean)
        direction /= (squashed @ direction).std() + 1e-9
        member = cls(gaussian, neighbourhood, direction, float(np.median(squashed @ direction)))
        return member, member._stack(distance, error, squashed)

    def scores(self, X: np.ndarray) -> np.ndarray:
        squashed = self.neighbourhood.squash(X)
        error = self.neighbourhood.scores(squashed)[:, 0]
        return self._stack(_log_distance(self.gaussian, X), error, squashed)

    def _stack(self, distance: np.ndarray, error: np.ndarray, squashed: np.ndarray) -> np.ndarray:
        along = np.arcsinh(squashed @ self.direction - self.offset)
        return np.column_stack([distance, error, along, np.abs(along)])


def standardised(scores: np.ndarray) -> np.ndarray:
    centre, spread = centre_and_spread(scores)
    return (scores - centre) / spread


def centre_and_spread(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each member's scores. One wild row must not flatten a member, so outliers are capped."""
    low, middle, high = np.quantile(scores, [0.01, 0.5, 0.99], axis=0, method="lower")
    spread = np.clip(scores, 2 * low - middle, 2 * high - middle).std(axis=0)
    return middle, np.where(spread > 1e-6, spread, 1.0)


def _log_distance(gaussian: Gaussian, X: np.ndarray) -> np.ndarray:
    return np.log(gaussian.squared_distance(X) + 0.1)
