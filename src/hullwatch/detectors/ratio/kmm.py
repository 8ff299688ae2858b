from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.ratio.base import thinned
from hullwatch.detectors.ratio.bumps import Bumps, heights
from hullwatch.detectors.ratio.convergence import Certified
from hullwatch.detectors.ratio.kulsif import KuLSIF
from hullwatch.detectors.ratio.sample_scorer import SampleScorer
from hullwatch.errors import InputError
from hullwatch.numerics.kernels import squared_distances
from hullwatch.numerics.mean_matching import MeanMatching
from hullwatch.numerics.threads import chunks, thread_map


@dataclass(eq=False, repr=False)
class KMM(Certified, SampleScorer):
    """Kernel mean matching (Huang et al., 2007): weights that make one sample resemble another.

    `ratios_` weights the second sample so that its mean in the kernel's space is the first's.
    That needs a kernel matrix, so the second sample is limited to 10,000 rows.

    The paper's program has no penalty, and gives most rows a weight of exactly zero, anomalous or
    not. We add a ridge. The program is then KuLSIF's with bounds, so KuLSIF's leave-one-out
    chooses the settings.

    Parameters
    ----------
    bandwidth : the kernel's sigma, as a number, a list to choose from, or "auto".
    penalty : likewise; the ridge is this times the second sample's size. 0 is the paper's program.
    max_ratio : the paper's B, the bound on each weight.
    slack : how far the mean weight may lie from 1. "auto" is 1 - 1 / sqrt(rows).
    tol, max_iter : the relative duality gap at which the solver stops, and its most steps.

    >>> rng = np.random.default_rng(0)
    >>> normal, new = rng.normal(size=(2, 300, 2))
    >>> new[7] = 4, -4
    >>> int(KMM().fit(normal, unlabeled=new).scores_.argmax())
    7
    """

    bandwidth: float | Sequence[float] | str = "auto"
    penalty: float | Sequence[float] | str = "auto"
    max_ratio: float = 1000.0
    slack: float | str = "auto"
    tol: float = 1e-8
    max_iter: int = 20_000

    most_rows: ClassVar[int] = 10_000

    def _fit(
        self, top: np.ndarray, bottom: np.ndarray, shown: int
    ) -> tuple[np.ndarray, np.ndarray]:
        n = len(bottom)
        tol, max_iter = (
            settings.positive("tol", self.tol),
            settings.count("max_iter", self.max_iter),
        )
        if (most := settings.positive("max_ratio", self.max_ratio)) < 1:
            raise InputError(f"max_ratio must be 1 or more, not {self.max_ratio!r}")
        slack = (
            1 - n**-0.5 if self.slack == "auto" else settings.positive("slack", self.slack, True)
        )
        self.bandwidth_, self.penalty_ = self._choose(top, bottom)
        target = Bumps(top, np.full(len(top), n / len(top)), self.bandwidth_).value(bottom)
        program = MeanMatching(self._kernel(bottom), target, n * self.penalty_, most, slack)
        weights = self._accept(program.solve(tol, max_iter))
        # Among the many weights at zero, those with the fewest normal rows nearby rank first.
        return weights, -np.log(weights + 0.01 * target / n)

    def _choose(self, top: np.ndarray, bottom: np.ndarray) -> tuple[float, float]:
        unpenalised = np.ndim(self.penalty) == 0 and self.penalty == 0
        guide = KuLSIF(self.bandwidth, "auto" if unpenalised else self.penalty)
        shuffled = thinned(bottom, len(bottom), settings.generator(self.random_state))
        centres = guide._centres(top, shuffled, guide.n_centres)
        bandwidth, penalty = guide._choose(top, shuffled, centres)
        return bandwidth, 0.0 if unpenalised else penalty

    def _kernel(self, X: np.ndarray) -> np.ndarray:
        K = np.empty((len(X), len(X)))

        def fill(part: slice) -> None:
            K[part] = heights(squared_distances(X, X[part]), self.bandwidth_).T

        thread_map(fill, chunks(len(X), 128))
        np.fill_diagonal(K, 1.0)
        return K
