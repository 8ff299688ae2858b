import math
from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.numerics.pairwise import PointIndex
from hullwatch.numerics.tiles import KERNELS

_LEAST_SUM = 1e-9  # of kernel values, where a compact kernel reaches no row


@dataclass(eq=False, repr=False)
class KDE(Detector):
    """Minus the log of a Parzen kernel density estimate.

    Out of reach of a compact kernel the density is zero, so there the score goes on rising with
    the log of the distance to the nearest row.

    Parameters
    ----------
    bandwidth : the Gaussian's sigma or a compact kernel's radius, in standard deviations unless
        `scale=False`. "auto" is Scott's rule, adjusted so that every kernel smooths alike.
    kernel : "gaussian", "exponential", "epanechnikov", "linear" or "tophat".

    >>> points = [[1], [1], [2], [2], [2], [4], [6], [9], [10]]
    >>> np.exp(-KDE(bandwidth=1.0, scale=False).fit(points).anomaly_score([[2], [6]])).round(6)
    array([0.192766, 0.050878])
    """

    bandwidth: float | str = "auto"
    kernel: str = "gaussian"

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        settings.choice("kernel", self.kernel, KERNELS)
        n, d = X.shape
        if self.bandwidth in ("auto", "scott"):
            spread = 1.0 if self.scale else math.sqrt(X.var(axis=0).mean()) or 1.0
            self.bandwidth_ = spread * n ** (-1 / (d + 4)) / math.sqrt(_shape(self.kernel, d)[1])
        else:
            self.bandwidth_ = settings.positive("bandwidth", self.bandwidth)
        self.index_ = PointIndex(X)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self._minus_log_density(X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return self._minus_log_density(None)

    def _minus_log_density(self, X: np.ndarray | None) -> np.ndarray:
        points, own = self.index_.points, X is None
        sums = self.index_.log_kernel_sum(X, self.bandwidth_, self.kernel)
        if (alone := np.isneginf(sums)).any():
            queries = (points if X is None else X)[alone]
            nearest = self.index_.nearest(queries, 1 + own)[0][:, -1]
            sums[alone] = np.log(_LEAST_SUM * self.bandwidth_ / nearest)
        n, d = points.shape
        return math.log(n - own) + d * math.log(self.bandwidth_) + _shape(self.kernel, d)[0] - sums


def _shape(kernel: str, d: int) -> tuple[float, float]:
    """The log of a unit kernel's integral over d dimensions, and its variance along an axis."""
    ball = d / 2 * math.log(math.pi) - math.lgamma(d / 2 + 1)
    return {
        "gaussian": (d / 2 * math.log(2 * math.pi), 1.0),
        "exponential": (ball + math.lgamma(d + 1), d + 1.0),
        "epanechnikov": (ball + math.log(2 / (d + 2)), 1 / (d + 4)),
        "linear": (ball - math.log(d + 1), (d + 1) / (d + 2) / (d + 3)),
        "tophat": (ball, 1 / (d + 2)),
    }[kernel]
