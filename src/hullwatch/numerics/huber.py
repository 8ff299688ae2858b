"""Ridge regression with Huber's loss, in which each row has a stiffness of its own."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack


class HuberFit(NamedTuple):
    coefficients: np.ndarray
    objective: float
    kkt_residual: float  # the gradient's largest entry, relative to the terms summed in it
    n_iter: int
    converged: bool


@dataclass(frozen=True, eq=False)
class HuberProgram:
    """Minimise sum(loss(y - X b)) + sum(ridge b^2) / 2 over b.

    A row's loss is stiffness r^2 / 2 until its slope reaches `cap`, and a straight line beyond.
    """

    X: np.ndarray
    y: np.ndarray
    ridge: np.ndarray
    cap: float
    stiffness: np.ndarray  # from 0 to 1
    gram: np.ndarray  # X'X

    def solve(self, start: np.ndarray, max_iter: int, tol: float) -> HuberFit:
        """Newton's method, damped while far from the optimum. The loss is piecewise quadratic."""
        b, n_iter = start, 0
        residuals = self.y - self.X @ b
        objective, slopes = self._evaluate(b, residuals)
        magnitudes = np.abs(self.X)
        # In an exact fit, the slopes are no more than rounding errors.
        floor = 1e-5 * np.sqrt(self.gram.diagonal() * (self.y @ self.y)) + 1e-300
        while True:
            descent = slopes @ self.X - self.ridge * b
            kkt_residual = float(np.max(np.abs(descent) / (np.abs(slopes) @ magnitudes + floor)))
            if kkt_residual <= tol or n_iter == max_iter:
                return HuberFit(b, objective, kkt_residual, n_iter, kkt_residual <= tol)
            n_iter += 1
            curvatures = self._curvatures(residuals, trace=min(max(kkt_residual, 1e-6), 1))
            direction = lapack.dpotrs(self._factor(curvatures), descent)[0]
            change = self.X @ direction
            for step in 0.5 ** np.arange(60):
                trial, slopes = self._evaluate(b + step * direction, residuals - step * change)
                if trial <= objective * (1 + 1e-13) - 0.1 * step * (descent @ direction):
                    break
            b, residuals, objective = b + step * direction, residuals - step * change, trial

    def left_out(self, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's residual in a fit without it, and that residual's variance over the noise's.

        It is one Newton step from the optimum `b`: exact unless another row changes its piece.
        """
        residuals = self.y - self.X @ b
        curvatures = self._curvatures(residuals, 1e-4)
        white = self.X @ np.triu(lapack.dtrtri(self._factor(curvatures))[0])
        reach = np.einsum("ij,ij->i", white, white)
        reach /= np.maximum(1 - curvatures * reach, 1e-12)
        return residuals + reach * self._evaluate(b, residuals)[1], 1 + reach

    def _evaluate(self, b: np.ndarray, residuals: np.ndarray) -> tuple[float, np.ndarray]:
        """The objective, and the slope of each row's loss."""
        slopes = (self.stiffness * residuals).clip(-self.cap, self.cap)
        loss = slopes @ (residuals - slopes / (2 * self.stiffness + 1e-300))
        return float(loss + self.ridge @ b**2 / 2), slopes

    def _curvatures(self, residuals: np.ndarray, trace: float) -> np.ndarray:
        """Rows on the straight part keep a `trace` of their weight in reweighted least squares.

        With none, a direction that only such rows hold would get an endless step.
        """
        excess = np.abs(self.stiffness * residuals) / self.cap
        return self.stiffness * np.where(excess <= 1, 1, trace / np.maximum(excess, 1))

    def _factor(self, curvatures: np.ndarray) -> np.ndarray:
        """The Hessian's Cholesky factor. Few rows are soft, so they are taken off X'X."""
        soft = np.flatnonzero(curvatures < 1)
        lost = self.X.take(soft, axis=0) * np.sqrt(1 - curvatures[soft])[:, None]
        hessian = self.gram - lost.T @ lost + np.diag(self.ridge + 1e-12 * self.gram.diagonal())
        return lapack.dpotrf(hessian)[0]
