from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from hullwatch.core import registry, settings
from hullwatch.core.detector import Detector
from hullwatch.core.sample import Sample
from hullwatch.errors import InputError
from hullwatch.numerics.top_weights import top_weights

_COLUMN_SETTINGS = ("direction", "ignore", "only", "category", "number")


@dataclass(eq=False, repr=False)
class ConvexCombination(Detector):
    """A weighted mean of detectors' scores, with weights learnt from a few known anomalies.

    The weights lie on the simplex, and lift the rows that `y` marks above the highest-scoring
    other rows. This is our convex reconstruction of Grill and Pevny's accuracy at the top; see
    `numerics.top_weights`. Without `y` they stay at the prior. Members never see the labels.

    Parameters
    ----------
    detectors : names from the catalogue, or detectors. They share this one's column settings.
    prior : a weight for each, which few labels move only a little; equal by default.
    top : the share of the other rows that the anomalies should outscore.
    shrinkage : the pull toward the prior; it fades as one over the number of labels.

    >>> X = np.random.default_rng(0).normal(size=(500, 1)) + np.zeros(2)
    >>> X[:, 1] += np.random.default_rng(1).normal(0, 0.1, 500)
    >>> X[:5, 1] += 0.5  # ordinary values, but a broken relation
    >>> model = ConvexCombination(["Histogram", "Mahalanobis"]).fit(X, np.arange(500) < 5)
    >>> int(model.weights_.argmax())
    1
    """

    detectors: Sequence[str | Detector] = ("KNN", "LOF", "Mahalanobis", "IsolationForest")
    prior: Sequence[float] | None = None
    top: float = 0.1
    shrinkage: float = 0.5

    saturates = True
    takes_labels = True

    # In a refit, the model whose members, scales and weights it takes over.
    _whole: Any = field(default=None, init=False)

    @property
    def leaves_out_fairly(self) -> bool:  # type: ignore[override]
        return self.members_left_out_

    def _features(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def _fit(
        self, X: np.ndarray, rng: np.random.Generator, anomalies: np.ndarray | None = None
    ) -> None:
        whole = self._whole
        self.members_: list[Detector] = (
            [member._copy_for_refit() for member in whole.members_] if whole else self._members()
        )
        for member in self.members_:
            member.schema_ = self.schema_
        features = [member._fit_sample(Sample(X), rng) for member in self.members_]
        if whole:
            self.centres_, self.units_, self.weights_ = whole.centres_, whole.units_, whole.weights_
            return
        scores = self._own_scores(features)
        self.centres_, upper = np.quantile(scores, [0.5, 0.84], axis=0)  # 1 sigma, if Gaussian
        self.units_ = _first_positive(upper - self.centres_, scores.std(axis=0), self.centres_)
        others = self._squashed(scores)
        self._weigh(others, None if anomalies is None else self._member_scores(anomalies))
        self._left_out = self._combine(others)

    def _members(self) -> list[Detector]:
        given = self.detectors.split(",") if isinstance(self.detectors, str) else self.detectors
        if not isinstance(given, Sequence) or not given:
            raise InputError(f"detectors must be a list of one or more, not {self.detectors!r}")
        return [self._member(each) for each in given]

    def _member(self, given: str | Detector) -> Detector:
        if isinstance(given, str):
            entry = registry.find(given.strip())
            if not entry.scores_new_rows:
                raise InputError(f"{entry.name} cannot score new rows, so it cannot be a member")
            return entry.load()(contaminated=self.contaminated, scale=self.scale)
        if not isinstance(given, Detector):
            raise InputError(f"a member must be a hullwatch detector or its name, not {given!r}")
        for name in _COLUMN_SETTINGS:
            if getattr(given, name) is not None:
                raise InputError(f"set {name} on the ConvexCombination, not on its members")
        return clone(given).set_params(contaminated=self.contaminated or given.contaminated)

    def _own_scores(self, features: list[np.ndarray]) -> np.ndarray:
        """Each member's scores of the training rows, left out wherever it can do that."""
        columns, self.members_left_out_ = [], True
        for member, X in zip(self.members_, features, strict=True):
            left_out = member._leave_one_out(X)
            self.members_left_out_ &= left_out is not None and member.leaves_out_fairly
            columns.append(member._score(X) if left_out is None else left_out)
        return np.column_stack(columns)

    def _weigh(self, others: np.ndarray, anomalies: np.ndarray | None) -> None:
        top = settings.share("top", self.top)
        shrinkage = settings.positive("shrinkage", self.shrinkage)
        prior = self._prior()
        fit = (prior, 0.0, 0.0, 0, True)
        if anomalies is not None:
            fit = top_weights(others, anomalies, prior, top=top, shrinkage=shrinkage)
        self.weights_, self.objective_, self.duality_gap_, self.n_iter_, self.converged_ = fit

    def _prior(self) -> np.ndarray:
        k = len(self.members_)
        given = np.ravel(np.array([1] * k if self.prior is None else self.prior, dtype=object))
        prior = np.array([settings.positive("each prior", each, or_zero=True) for each in given])
        if len(prior) != k or not prior.any():
            raise InputError(f"prior must hold {k} weights, one a detector and not all 0")
        return prior / prior.sum()

    def _member_scores(self, cells: np.ndarray) -> np.ndarray:
        scores = [member._score(member._features(cells)) for member in self.members_]
        return self._squashed(np.column_stack(scores))

    def _squashed(self, scores: np.ndarray) -> np.ndarray:
        """In common units, and logarithmic far out, so that no heavy tail outvotes the rest."""
        return np.arcsinh((scores - self.centres_) / self.units_)

    def _combine(self, scores: np.ndarray) -> np.ndarray:
        return np.einsum("ij,j->i", scores, self.weights_)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self._combine(self._member_scores(X))

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return self.__dict__.pop("_left_out")

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        copy._whole = self
        return copy


def _first_positive(spread: np.ndarray, fallback: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Tied scores have no spread, or only that of their rounding."""
    least = 1e-9 * np.abs(size) + 1e-12
    return np.where(spread > least, spread, np.where(fallback > least, fallback, 1.0))
