"""Ridge logistic regression on a few hundred features, by Newton's method."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dposv, dpotrf, dtrtri
from scipy.special import expit

from hullwatch.numerics.optimum import Optimum


@dataclass(frozen=True)
class Logistic:
    """Minimise mean(log(1 + exp(-(signed @ x + shifts)))) + penalty |x|^2 / 2."""

    signed: np.ndarray  # each row's features, times its label of +1 or -1
    shifts: np.ndarray  # each row's fixed offset, times its label

    def solve(
        self, penalty: float, tol: float, max_iter: int, start: np.ndarray | None = None
    ) -> Optimum:
        x = np.zeros(self.signed.shape[1]) if start is None else start
        margins, objective = self._evaluate(x, penalty)
        for n_iter in range(max_iter + 1):
            errors = expit(-margins)
            gradient = penalty * x - errors @ self.signed / len(errors)
            gap = float(gradient @ gradient) / (2 * penalty)  # at the dual point `errors`
            if gap <= tol or n_iter == max_iter:
                break
            newton = dposv(self._hessian(errors, penalty), gradient)[1]
            for step in 0.5 ** np.arange(30):
                margins, reached = self._evaluate(x - step * newton, penalty)
                if reached <= objective - 1e-4 * step * (gradient @ newton):
                    break
            x, objective = x - step * newton, reached
        return Optimum(x, objective, gap, n_iter, gap <= tol)

    def left_out_loss(self, x: np.ndarray, penalty: float) -> float:
        """The mean loss of each row after one Newton step from the optimum `x` without it."""
        margins = self.signed @ x + self.shifts
        errors = expit(-margins)
        white = self.signed @ dtrtri(dpotrf(self._hessian(errors, penalty))[0])[0]
        reach = np.einsum("ij,ij->i", white, white) / len(errors)
        leverage = reach * errors * (1 - errors)
        return float(_loss(margins - reach * errors / (1 - leverage)))

    def _evaluate(self, x: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
        margins = self.signed @ x + self.shifts
        return margins, float(_loss(margins) + penalty * (x @ x) / 2)

    def _hessian(self, errors: np.ndarray, penalty: float) -> np.ndarray:
        weighted = self.signed * np.sqrt(errors * (1 - errors) / len(errors))[:, None]
        return weighted.T @ weighted + penalty * np.eye(weighted.shape[1])


def _loss(margins: np.ndarray) -> float:
    return (np.log1p(np.exp(-np.abs(margins))) - np.minimum(margins, 0)).mean()
