from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.hulls.base import HullDetector
from hullwatch.errors import InputError, warn_stopped_short
from hullwatch.numerics.polytope import QHULL_UP_TO, Polytope, Solutions, Span

_MOST_CELLS = 200_000  # rows times dimensions
_OPTIMAL = 1e-6  # the largest KKT residual that counts as converged


@dataclass(eq=False, repr=False)
class ConvexHull(HullDetector):
    """The exact convex hull of the normal rows, scaled about their mean (Liu, Liu, Pan and Wang).

    The score is 0 at the mean, 1 on the hull, and s on the hull scaled by s. Each score is the
    optimum of a linear program, so any dimension works. Above five dimensions nearly every row is
    a vertex and the cost is quadratic: rows times dimensions may then be at most 200,000.
    `n_iter_`, `kkt_residual_` and `converged_` report the worst of the training rows' programs.

    Parameters
    ----------
    max_iter : the most simplex pivots for one row.
    expansion : flag rows outside the hull scaled by this factor, instead of at a rate.

    >>> square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    >>> model = ConvexHull(expansion=1.5).fit(square)
    >>> model.anomaly_score([[1.1, 0.5], [2, 0.5]]).round(6), model.is_anomaly([[1.1, 0.5]])
    (array([1.2, 3. ]), array([False]))
    """

    max_iter: int = 100_000

    def _fit_hull(self, X: np.ndarray, rng: np.random.Generator) -> None:
        settings.count("max_iter", self.max_iter)
        span = Span.fit(X)
        if span.rank > QHULL_UP_TO and len(X) * span.rank > _MOST_CELLS:
            raise InputError(
                f"ConvexHull takes at most {_MOST_CELLS // span.rank:,} rows in {span.rank} "
                f"dimensions, not {len(X):,}; APE approximates it at any size"
            )
        self.polytope_, self._corner_rows = Polytope.fit(X, span)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return _checked(self.polytope_.solve(X, self.max_iter))

    def _left_out_gauges(self, X: np.ndarray) -> np.ndarray:
        found = self.polytope_.leave_one_out(X, self._corner_rows, self.max_iter)
        self.n_iter_, self.kkt_residual_ = int(found.pivots.max()), float(found.residuals.max())
        self.converged_ = self.kkt_residual_ <= _OPTIMAL
        return _checked(found)


def _checked(found: Solutions) -> np.ndarray:
    if short := np.count_nonzero(~(found.residuals <= _OPTIMAL)):
        warn_stopped_short(
            f"ConvexHull stopped short of the optimum for {short} rows, "
            "whose scores may be wrong; raise max_iter, or remove wild training rows"
        )
    return found.gauges
