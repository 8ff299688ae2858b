from dataclasses import dataclass, replace

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.support_vectors.svdd import SVDD
from hullwatch.detectors.support_vectors.training_set import TrainingSet
from hullwatch.numerics.enclosing_ball import Ball, Solution

_ROUGH = 2e-3  # a tolerance that is enough to tell which rows are farthest


@dataclass(eq=False, repr=False)
class PrunedSVDD(SVDD):
    """SVDD refitted without the training rows that lie farthest outside it (after Yuan).

    A reconstruction. Each round drops the farthest rows among those outside the ball and refits.
    The result is the SVDD of the rows that remain.

    Parameters
    ----------
    prune_step, max_pruned : the share of the rows dropped in a round, and in all.
    min_change : stop when the squared radius moves by less than this share of the objective
        or, under a Gaussian kernel, of the centre's squared norm if that is smaller.
        The rest are those of `SVDD`.

    Attributes
    ----------
    pruned_ : for each normal training row, whether it was dropped.

    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> X[0] = 6
    >>> bool(PrunedSVDD(kernel="linear").fit(X).pruned_[0])
    True
    """

    prune_step: float = 0.02
    max_pruned: float = 0.1
    min_change: float = 0.01

    def _enclose(
        self, rows: TrainingSet, weights: np.ndarray, start: Ball | None, rng: np.random.Generator
    ) -> tuple[Solution, np.ndarray]:
        step = max(1, int(settings.share("prune_step", self.prune_step) * len(weights)))
        allowance = int(settings.share("max_pruned", self.max_pruned) * len(weights))
        settings.positive("min_change", self.min_change, or_zero=True)
        self.pruned_ = np.zeros(len(weights), bool)
        solution = self._solve(rows, weights, start, _ROUGH)
        steps = solution.steps
        while True:
            excess = np.where(self.pruned_, 0.0, solution.excess[rows.places])
            count = min(step, allowance - self.pruned_.sum(), np.count_nonzero(excess > 0))
            if not count:
                break
            self.pruned_[np.argsort(-excess, kind="stable")[:count]] = True
            weights = weights * ~self.pruned_
            before, solution = solution, self._solve(rows, weights, solution, _ROUGH)
            steps += solution.steps
            moved = abs(solution.ball.squared_radius - before.ball.squared_radius)
            if moved < self.min_change * before.scale:
                break
        solution = self._solve(rows, weights, solution)
        return replace(solution, steps=steps + solution.steps), weights
