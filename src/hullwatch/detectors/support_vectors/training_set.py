"""From rows, weights and known anomalies to the program that the solver takes, and back."""

from dataclasses import dataclass

import numpy as np

from hullwatch.numerics.enclosing_ball import Program, Solution
from hullwatch.numerics.kernel_space import KernelSpace


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Copies of a normal row share one point, whose bound is the sum of theirs."""

    space: KernelSpace
    points: np.ndarray  # the distinct normal rows, then the known anomalies
    places: np.ndarray  # each normal row's point
    n_anomalies: int
    nu: float
    anomaly_cost: float

    @classmethod
    def gather(
        cls,
        space: KernelSpace,
        X: np.ndarray,
        anomalies: np.ndarray | None,
        nu: float,
        anomaly_cost: float,
    ) -> "TrainingSet":
        points, places = _distinct(X)
        if anomalies is not None:
            points = np.vstack([points, anomalies])
        n_anomalies = 0 if anomalies is None else len(anomalies)
        return cls(space, space.place(points), places, n_anomalies, nu, anomaly_cost)

    def bounds(self, weights: np.ndarray) -> np.ndarray:
        """The most weight that each normal row can have in the centre."""
        return weights / (self.nu * weights.sum())

    def program(self, weights: np.ndarray) -> Program:
        n = len(self.points)
        lower = np.zeros(n)
        lower[n - self.n_anomalies :] = -self.anomaly_cost / (self.nu * np.count_nonzero(weights))
        upper = np.bincount(self.places, self.bounds(weights), n)
        return Program(self.space, self.points, lower, upper)

    def by_row(self, solution: Solution, weights: np.ndarray) -> np.ndarray:
        """The dual coefficients of the normal rows, then of the anomalies."""
        alpha, upper = solution.alpha, solution.program.upper
        filled = np.divide(alpha, upper, out=np.zeros(len(alpha)), where=upper > 0)
        normal = filled[self.places] * self.bounds(weights)
        return np.concatenate([normal, alpha[len(alpha) - self.n_anomalies :]])


def _distinct(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows in their order, and each row's place among them."""
    # Sorting one projection is many times faster than sorting rows; ties are then checked.
    keys = np.einsum("ij,j->i", X, np.cos(np.arange(1, X.shape[1] + 1)))
    own = np.arange(len(X))
    if np.diff(np.sort(keys)).all():
        return X, own
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    first = np.where((X[firsts[groups]] == X).all(axis=1), firsts[groups], own)
    return X[first == own], (np.cumsum(first == own) - 1)[first]
