from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from hullwatch.core import settings
from hullwatch.core.sample import Sample
from hullwatch.detectors.ratio.base import RatioDetector
from hullwatch.errors import InputError
from hullwatch.numerics.ratio_trees import RatioTrees

_TREES = 30, 200  # the range of the automatic choice
_DEEPEST = 12
_FADE = 2.0


@dataclass(eq=False, repr=False)
class BoostedRatio(RatioDetector):
    """Boosted trees under RuLSIF's least-squares loss. It needs no distance between rows.

    The loss is published; the trees are our own design. Each multiplies the ratio, which so stays
    positive, and each level of a tree takes the best of a few random cuts. Trees are flat beyond
    their last cut, so outside the range of the normal rows the ratio is made to fade.

    Parameters
    ----------
    n_estimators : the number of trees. "auto" takes the best on a held-out quarter of the rows.
    max_depth : the levels of each tree.
    learning_rate : the power to which each leaf's factor is raised.
    penalty : a share of both samples imagined in every leaf, which pulls its factor toward 1.
    alpha : as for RuLSIF, above 0. Trees can wall off a region that the second sample misses, and
        only this keeps the ratio there near 1 / alpha or below.

    >>> rng = np.random.default_rng(0)
    >>> narrow, wide = rng.normal(0, 1, (2000, 1)), rng.normal(0, 2, (2000, 1))
    >>> BoostedRatio().fit(narrow, unlabeled=wide).ratio([[0], [5]]).round()
    array([2., 0.])
    """

    n_estimators: int | str = "auto"
    max_depth: int = 6
    learning_rate: float = 0.1
    penalty: float = 0.05
    alpha: float = 0.1

    _background_rows: ClassVar[tuple[int, int]] = 1500, 10_000  # leaves need more than bumps do

    def _fit_ratio(self, top: np.ndarray, bottom: np.ndarray, rng: np.random.Generator) -> None:
        if self.n_estimators == "auto":
            self.n_estimators_ = self._best_count(top, bottom, rng)
        else:
            self.n_estimators_ = settings.count("n_estimators", self.n_estimators)
        self.trees_ = self._grow(top, bottom, self.n_estimators_, rng)
        self.box_ = np.array([top.min(axis=0), top.max(axis=0), top.std(axis=0) + 1e-9])

    def _fit_comparison(self, sample: Sample, rng: np.random.Generator) -> None:
        """A lone outlier is too little to move a leaf, so blurred rows join the table."""
        X = self._fit_sample(sample, rng)
        table = self._features(np.asarray(sample.unlabeled))
        blurred = self._background(X, np.arange(len(X)), rng)[: len(table)]
        self._fit(X, rng, np.vstack([table, blurred]))

    def _best_count(self, top: np.ndarray, bottom: np.ndarray, rng: np.random.Generator) -> int:
        fewest, most = _TREES
        n, m = len(top) // 4, len(bottom) // 4
        if min(n, m) < 10:
            return fewest
        trees = self._grow(top[n:], bottom[m:], most, rng)
        on_top, on_bottom = (np.exp(trees.terms(X).cumsum(axis=0)) for X in (top[:n], bottom[:m]))
        losses = (self.alpha / 2 * on_top**2 - on_top).mean(axis=1)
        losses += (1 - self.alpha) / 2 * np.square(on_bottom).mean(axis=1)
        return fewest + int(losses[fewest - 1 :].argmin())

    def _grow(
        self, top: np.ndarray, bottom: np.ndarray, trees: int, rng: np.random.Generator
    ) -> RatioTrees:
        if settings.count("max_depth", self.max_depth) > _DEEPEST:
            raise InputError(f"max_depth must be at most {_DEEPEST}, not {self.max_depth}")
        rate = settings.share("learning_rate", self.learning_rate)
        prior = settings.positive("penalty", self.penalty)
        alpha = settings.share("alpha", self.alpha)
        return RatioTrees.grow(top, bottom, trees, int(self.max_depth), rate, prior, alpha, rng)

    def _ratio(self, X: np.ndarray) -> np.ndarray:
        return np.exp(-self._score(X))

    def _score(self, X: np.ndarray) -> np.ndarray:
        low, high, spread = self.box_
        beyond = (np.maximum(low - X, X - high).clip(min=0) / spread).max(axis=1)
        return _FADE * np.log1p(beyond) - self.trees_.log_ratio(X)

    def _copy_for_refit(self) -> Self:
        return super()._copy_for_refit().set_params(n_estimators=self.n_estimators_)
