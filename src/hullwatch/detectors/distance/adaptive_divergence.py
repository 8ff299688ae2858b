from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.stats import betabinom

from hullwatch.core import settings
from hullwatch.core.calibration import training_quantile
from hullwatch.core.detector import Detector
from hullwatch.detectors.distance.center_distance import CenterDistance
from hullwatch.detectors.distance.knn import KNN
from hullwatch.numerics.gaussian import Gaussian


@dataclass(eq=False, repr=False)
class AdaptiveDivergence(Detector):
    """A divergence whose coefficients are learnt from the rows to be judged (Katz et al.).

    A first detector flags some of the `unlabeled` rows; any rows that `y` marks join them. The
    coefficients then maximise the flagged rows' mean divergence over the training rows' standard
    deviation. That ratio is our reconstruction, and its closed form replaces their grid search.
    With no labels, and no more flags than chance would give, the score is the first detector's
    and `coef_` is 0.

    Parameters
    ----------
    first : "sparsity", the mean distance to three neighbours, or "distance" from the centre.
    flag_rate : the share of normal rows that the first detector flags.
    significance : adapt only if a normal batch would get as many flags at most this often.
        1 adapts whenever a row is flagged, as Katz et al. do.
    ridge : added to the covariance, as a share of the mean variance.

    >>> normal, batch = np.random.default_rng(0).normal(size=(2, 500, 2))
    >>> batch[:100, 1] -= 4
    >>> AdaptiveDivergence().fit(normal, unlabeled=batch).coef_.round().astype(int)
    array([0, 1])
    """

    first: str = "sparsity"
    flag_rate: float = 0.05
    significance: float = 0.05
    ridge: float = 0.1

    saturates = True  # along every direction but one
    takes_labels = True

    # A refit follows the whole model's choice, so that their scores are alike.
    _adapts: bool | None = field(default=None, init=False)

    def fit(self, X: Any, y: Any = None, *, unlabeled: Any = None) -> Self:
        """Learn what is normal from `X`, and the anomalies' direction from `unlabeled` or `y`."""
        return self._fit_table(X, y, unlabeled=unlabeled)

    def compare(self, reference: Any, table: Any) -> tuple[np.ndarray, np.ndarray]:
        """Scores and p-values of the rows of `table`, adapted to them, against a `reference`."""
        scores = self.fit(reference, unlabeled=table).anomaly_score(table)
        return scores, self.calibration_.p_value(scores)

    def _fit(
        self,
        X: np.ndarray,
        rng: np.random.Generator,
        anomalies: np.ndarray | None = None,
        unlabeled: np.ndarray | None = None,
    ) -> None:
        settings.choice("first", self.first, ["sparsity", "distance"])
        settings.share("flag_rate", self.flag_rate)
        settings.positive("significance", self.significance)
        settings.positive("ridge", self.ridge)
        first = KNN(3, "mean") if self.first == "sparsity" else CenterDistance()
        first.contaminated = self.contaminated
        first._fit(X, rng)
        suspects = X[:0] if anomalies is None else anomalies
        if unlabeled is not None and self._adapts is not False:
            suspects = np.vstack([suspects, self._flagged(first, X, unlabeled)])
        self.n_flagged_ = len(suspects)
        self.first_ = None if len(suspects) else first
        self.centre_ = X.mean(axis=0)
        self.coef_ = self._direction(X, suspects) if len(suspects) else np.zeros(X.shape[1])

    def _flagged(self, first: KNN | CenterDistance, X: np.ndarray, batch: np.ndarray) -> np.ndarray:
        scores = first._score(batch)
        flags = scores > training_quantile(first._leave_one_out(X), self.flag_rate)
        if self._adapts:
            return batch[flags | (scores == scores.max())]
        # The cut-off is an order statistic, so the flags in a normal batch are beta-binomial.
        above = int(self.flag_rate * len(X) + 1e-9)
        chance = betabinom.sf(flags.sum() - 1, len(batch), above + 1, len(X) - above)
        return batch[flags & (chance <= self.significance)]

    def _direction(self, X: np.ndarray, suspects: np.ndarray) -> np.ndarray:
        """Scaled so that the training rows' divergences have about unit variance."""
        covariance = Gaussian.fit(X, self.ridge * (X.var(axis=0).mean() or 1.0)).covariance
        shift = self.centre_ - suspects.mean(axis=0)
        direction = np.linalg.solve(covariance, shift)
        return direction / (np.sqrt(shift @ direction) or 1.0)

    def _score(self, X: np.ndarray) -> np.ndarray:
        if self.first_ is not None:
            return self.first_._score(X)
        return np.einsum("ij,j->i", self.centre_ - X, self.coef_)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        return None if self.first_ is None else self.first_._leave_one_out(X)

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        copy._adapts = self.first_ is None
        return copy
