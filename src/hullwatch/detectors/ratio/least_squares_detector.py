from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.detectors.ratio.base import thinned
from hullwatch.detectors.ratio.bumps import Bumps, centre_count, heights, typical_distance
from hullwatch.errors import InputError
from hullwatch.numerics.kernels import squared_distances
from hullwatch.numerics.least_squares_ratio import ridge_solve
from hullwatch.numerics.threads import chunks, thread_limit, thread_map
from hullwatch.tables.frames import as_rows

_NEIGHBOUR = 4
_RULES = {"auto": 1 / 3, "paper": 0.5**0.5}


@dataclass(eq=False, repr=False)
class LeastSquaresDetector(Detector):
    """A ridge regression of the constant 1 on Gaussian bumps (Quinn and Sugiyama, 2014).

    The fit estimates the chance that a row is normal: near 1 among the training rows, and 0 far
    from them. The score is minus its log, and `anomaly_probability` is the paper's own. It takes
    no second sample.

    Parameters
    ----------
    bandwidth : the bumps' sigma; the paper's is larger by a factor of root 2. "paper" sets it
        as the paper does, from the median distance between a centre and its fourth nearest.
        "auto" is about half that, which ranks better but overstates `anomaly_probability`.
    penalty : the paper's rho, the ridge added to the sum of squares.
    n_centres : the number of bumps, which sit on rows drawn at random.

    >>> rows = np.random.default_rng(0).normal(size=(1000, 2))
    >>> model = LeastSquaresDetector(bandwidth="paper").fit(rows)
    >>> model.anomaly_probability([[0, 0], [6, 6]]).round(1)
    array([0., 1.])
    """

    bandwidth: float | str = "auto"
    penalty: float = 0.1
    n_centres: int = 200

    saturates: ClassVar[bool] = True
    leaves_out_fairly: ClassVar[bool] = False

    def anomaly_probability(self, X: Any) -> np.ndarray:
        """One less the fitted value, clipped to lie between 0 and 1."""
        check_is_fitted(self)
        with thread_limit(self.n_jobs):
            return 1 - self.bumps_.value(self._features(self._cells(as_rows(X)))).clip(0, 1)

    def compare(self, reference: Any, table: Any) -> tuple[np.ndarray, np.ndarray]:
        """Scores and p-values of the rows of `table`, after a fit on a clean `reference` alone."""
        scores = self.fit(reference).anomaly_score(table)
        if not len(scores):
            raise InputError("the table has no rows")
        return scores, self.calibration_.p_value(scores)

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        penalty = settings.positive("penalty", self.penalty)
        centres = thinned(X, centre_count(self.n_centres), rng)
        if isinstance(self.bandwidth, str) and self.bandwidth in _RULES:
            squares = np.sort(squared_distances(centres, centres), axis=1)
            near = np.sqrt(np.median(squares[:, min(_NEIGHBOUR, len(centres) - 1)]))
            self.bandwidth_ = (
                max(float(near), typical_distance(squares) / 10) * _RULES[self.bandwidth]
            )
        else:
            self.bandwidth_ = settings.positive("bandwidth", self.bandwidth)

        def products(part: slice) -> tuple[np.ndarray, np.ndarray]:
            features = heights(squared_distances(X[part], centres), self.bandwidth_)
            return features.T @ features, features.sum(axis=0)

        parts = thread_map(products, chunks(len(X), 8192))
        gram, sums = (np.sum(terms, axis=0) for terms in zip(*parts, strict=True))
        self.bumps_ = Bumps(centres, ridge_solve(gram, sums, penalty), self.bandwidth_)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.bumps_.minus_log(X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return self.bumps_.minus_log(X, own=True)

    def _copy_for_refit(self) -> Self:
        return super()._copy_for_refit().set_params(bandwidth=self.bandwidth_)
