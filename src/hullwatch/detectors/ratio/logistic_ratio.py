from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.ratio.bumps import heights
from hullwatch.detectors.ratio.convergence import Certified
from hullwatch.detectors.ratio.kernel_ratio import KernelRatio
from hullwatch.numerics.logistic import Logistic
from hullwatch.numerics.threads import map_rows

_SEARCH_TOL = 3e-3


@dataclass(eq=False, repr=False)
class LogisticRatio(Certified, KernelRatio):
    """The odds of a kernel logistic regression that tells the two samples apart.

    The log of the ratio is `intercept_` plus a sum of bumps, and the ridge `penalty` covers
    both. Approximate leave-one-out chooses it and the bandwidth. See also `KernelRatio`.

    Away from the bumps the ratio levels off, so the score also takes away the log of the nearest
    bump's height, and keeps rising there.

    Parameters
    ----------
    tol, max_iter : the duality gap at which Newton's method stops, and its most steps.

    >>> rng = np.random.default_rng(0)
    >>> narrow, wide = rng.normal(0, 1, (2000, 1)), rng.normal(0, 2, (2000, 1))
    >>> LogisticRatio().fit(narrow, unlabeled=wide).ratio([[0], [5]]).round()
    array([2., 0.])
    """

    tol: float = 1e-7
    max_iter: int = 100

    _automatic_penalties: ClassVar[tuple[float, ...]] = (1e-2, 1e-3, 1e-4)

    def _solve(
        self, top: np.ndarray, bottom: np.ndarray, centres: np.ndarray, bandwidth: float
    ) -> np.ndarray:
        tol, max_iter = (
            settings.positive("tol", self.tol),
            settings.count("max_iter", self.max_iter),
        )
        x = self._accept(_regression(top, bottom).solve(self.penalty_, tol, max_iter))
        self.intercept_ = float(x[-1])
        return x[:-1]

    def _losses(
        self,
        top: np.ndarray,
        bottom: np.ndarray,
        centres: np.ndarray,
        bandwidth: float,
        penalties: list[float],
    ) -> np.ndarray:
        regression, x, losses = _regression(top, bottom), None, []
        for penalty in penalties:
            x = regression.solve(penalty, _SEARCH_TOL, 20, x).x
            losses.append(regression.left_out_loss(x, penalty))
        return np.array(losses)

    def _ratio(self, X: np.ndarray) -> np.ndarray:
        return np.exp(self.intercept_ + self.bumps_.value(X))

    def _score(self, X: np.ndarray, own: bool = False) -> np.ndarray:
        def block(rows: np.ndarray) -> np.ndarray:
            squares = self.bumps_.squares(rows, own)
            log_ratio = heights(squares, self.bandwidth_) @ self.bumps_.coefficients
            return squares.min(axis=1) / (2 * self.bandwidth_**2) - log_ratio - self.intercept_

        return map_rows(block, X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return self._score(X, own=True)


def _regression(top: np.ndarray, bottom: np.ndarray) -> Logistic:
    """The samples' sizes set a fixed offset, which leaves the fitted part as the log ratio."""
    labels = np.repeat([1.0, -1.0], [len(top), len(bottom)])
    signed = np.column_stack([np.vstack([top, -bottom]), labels])
    return Logistic(signed, labels * np.log(len(top) / len(bottom)))
