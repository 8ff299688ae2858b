"""The quadratic program of kernel mean matching, by accelerated projected gradients."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dsymv
from scipy.optimize import brentq

from hullwatch.numerics.optimum import Optimum


@dataclass(frozen=True)
class MeanMatching:
    """Minimise x'(K + ridge I)x / 2 - target'x with 0 <= x <= most and |mean(x) - 1| <= slack."""

    K: np.ndarray  # semidefinite, with no negative entry
    target: np.ndarray
    ridge: float
    most: float  # 1 or more
    slack: float

    def solve(self, tol: float, max_iter: int) -> Optimum:
        """Stop once the duality gap is at most `tol` times the objective."""
        x = np.ones(len(self.target))
        gradient = self.gradient(x)
        curvature = gradient + self.target  # row sums: as a diagonal, they dominate the Hessian
        ahead, ahead_gradient, run = x, gradient, 0
        for n_iter in range(max_iter + 1):
            objective = float(x @ (gradient - self.target) / 2)
            gap = self._gap(x, gradient)
            if (converged := gap <= tol * abs(objective)) or n_iter == max_iter:
                break
            new = self._step(ahead, ahead_gradient, curvature)
            new_gradient = self.gradient(new)
            run = 0 if (curvature * (ahead - new)) @ (new - x) > 0 else run + 1
            momentum = run / (run + 3)
            ahead = new + momentum * (new - x)
            ahead_gradient = new_gradient + momentum * (new_gradient - gradient)
            x, gradient = new, new_gradient
        return Optimum(x, objective, gap, n_iter, converged)

    def gradient(self, x: np.ndarray) -> np.ndarray:
        return dsymv(1.0, self.K.T, x) + self.ridge * x - self.target

    def _step(self, x: np.ndarray, gradient: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        """The feasible minimum of a separable quadratic with this gradient and curvature at x."""
        free = x - gradient / curvature
        point = free.clip(0, self.most)
        mean = np.clip(point.mean(), 1 - self.slack, 1 + self.slack)
        if mean == point.mean():
            return point

        def shifted(multiplier: float) -> np.ndarray:
            return (free - multiplier / curvature).clip(0, self.most)

        ends = ((free - self.most - 1) * curvature).min(), ((free + 1) * curvature).max()
        return shifted(brentq(lambda m: shifted(m).mean() - mean, *ends, xtol=1e-14))

    def _gap(self, x: np.ndarray, gradient: np.ndarray) -> float:
        """The most that the objective could fall, had it only the ridge's curvature."""
        n = len(x)
        if self.ridge:
            move = self._step(x, gradient, np.full(n, self.ridge)) - x
            return max(float(-gradient @ move - self.ridge * (move @ move) / 2), 0.0)
        total = np.clip(self.most * (gradient < 0).sum(), n - n * self.slack, n + n * self.slack)
        corner = (total - self.most * np.arange(n)).clip(0, self.most)
        return max(float(gradient @ x - np.sort(gradient) @ corner), 0.0)
