"""Boosted trees for the log of a density ratio, under the least-squares loss.

The trees are oblivious: every node of a level asks the same question, so a row's leaf is the
binary number that its answers spell, and no branch is taken to find it.
"""

from dataclasses import dataclass

import numpy as np

from hullwatch.numerics.jit import jit
from hullwatch.numerics.threads import map_rows

_CUTS_TRIED = 4  # at each level
_ROWS_TO_CHOOSE = 256  # of each sample; leaf values come from all rows


@dataclass(frozen=True, eq=False)
class RatioTrees:
    features: np.ndarray  # (trees, depth) int64
    cuts: np.ndarray  # (trees, depth)
    leaves: np.ndarray  # (trees, 2**depth) each leaf's term of the log ratio

    def __post_init__(self) -> None:
        trees, depth = self.features.shape
        if not (
            self.cuts.shape == (trees, depth)
            and self.leaves.shape == (trees, 2**depth)
            and self.features.dtype == np.int64
            and self.features.min() >= 0
        ):
            raise ValueError("the trees' arrays do not fit together")

    @classmethod
    def grow(
        cls,
        top: np.ndarray,
        bottom: np.ndarray,
        trees: int,
        depth: int,
        rate: float,
        prior: float,
        alpha: float,
        rng: np.random.Generator,
    ) -> "RatioTrees":
        """Lower the loss of `least_squares_ratio` from w = 1, one factor of w a tree.

        A leaf's best factor is its part of the loss's linear term over twice its part of the
        quadratic terms. `prior` is added to both, and the factor is raised to the power `rate`.
        """
        columns = np.ascontiguousarray(np.vstack([top, bottom]).T)
        varying = np.flatnonzero(np.ptp(columns, axis=1) > 0)
        shape = trees, depth, _CUTS_TRIED
        features = rng.choice(varying if len(varying) else [0], shape).astype(np.int64)
        # Between two rows, so that no rounding of the input can move a tied value across a cut.
        ends = np.sort(columns)[features, (rng.random((2, *shape)) * columns.shape[1]).astype(int)]
        cuts = ends[0] + rng.uniform(0.01, 0.99, shape) * (ends[1] - ends[0])
        cuts += 1e-6 * np.abs(cuts)
        return cls(*_grow(columns, len(top), features, cuts, rate, prior, alpha))

    def log_ratio(self, X: np.ndarray) -> np.ndarray:
        return map_rows(lambda rows: self.terms(rows).sum(axis=0), X)

    def terms(self, X: np.ndarray) -> np.ndarray:
        """(trees, rows): what each tree adds to the log ratio."""
        if X.shape[1] <= self.features.max():
            raise ValueError("rows must have every column that the trees ask about")
        return _terms(np.ascontiguousarray(X.T), self.features, self.cuts, self.leaves)


@jit
def _grow(
    columns: np.ndarray,
    n_top: int,
    tried_features: np.ndarray,
    tried_cuts: np.ndarray,
    rate: float,
    prior: float,
    alpha: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    trees, depth, tries = tried_features.shape
    n = columns.shape[1]
    features, cuts = tried_features[:, :, 0].copy(), tried_cuts[:, :, 0].copy()
    leaves, sums = np.empty((trees, 2**depth)), np.empty((2**depth, 2))
    ratios, leaf = np.ones(n), np.empty(n, np.uint32)
    for t in range(trees):
        leaf[:] = 0
        for level in range(depth):
            best = 0.0
            for k in range(tries):
                feature, cut = tried_features[t, level, k], tried_cuts[t, level, k]
                _tally(sums, leaf, columns[feature], cut, ratios, n_top, alpha, _ROWS_TO_CHOOSE, t)
                gain = 0.0
                for cell in range(2 << level):
                    linear, quadratic = sums[cell, 0] + prior, sums[cell, 1] + prior
                    gain += (linear - quadratic) ** 2 / (linear + quadratic)
                if gain > best * (1 + 1e-9) + 1e-15:
                    best, features[t, level], cuts[t, level] = gain, feature, cut
            column, cut = columns[features[t, level]], cuts[t, level]
            if level == depth - 1:
                _tally(sums, leaf, column, cut, ratios, n_top, alpha, n, 0)
            _descend(leaf, column, cut)
        for cell in range(2**depth):
            change = np.log((sums[cell, 0] + prior) / (sums[cell, 1] + prior))
            leaves[t, cell] = rate * change if abs(change) > 1e-9 else 0.0  # not mere rounding
            sums[cell, 0] = np.exp(leaves[t, cell])
        for i in range(n):
            ratios[i] *= sums[leaf[i], 0]
    return features, cuts, leaves


@jit
def _tally(
    sums: np.ndarray,
    leaf: np.ndarray,
    column: np.ndarray,
    cut: float,
    ratios: np.ndarray,
    n_top: int,
    alpha: float,
    batch: int,
    turn: int,
) -> None:
    """Each leaf's part of the loss's terms after one more cut, from a batch of either sample."""
    sums[:] = 0
    for start, size in ((0, n_top), (n_top, len(leaf) - n_top)):
        rows = min(batch, size)
        first = start + turn * batch % (size - rows + 1)
        linear, quadratic = (start == 0) / rows, (alpha if start == 0 else 1 - alpha) / rows
        for i in range(np.uint64(first), np.uint64(first + rows)):
            cell, ratio = np.uint32(2 * leaf[i] + (column[i] > cut)), ratios[i]
            sums[cell, 0] += linear * ratio
            sums[cell, 1] += quadratic * ratio * ratio


@jit
def _terms(
    columns: np.ndarray, features: np.ndarray, cuts: np.ndarray, leaves: np.ndarray
) -> np.ndarray:
    terms = np.empty((len(leaves), columns.shape[1]))
    leaf = np.empty(columns.shape[1], np.uint32)
    for t in range(len(leaves)):
        leaf[:] = 0
        for level in range(features.shape[1]):
            _descend(leaf, columns[features[t, level]], cuts[t, level])
        for i in range(len(leaf)):
            terms[t, i] = leaves[t, leaf[i]]
    return terms


@jit
def _descend(leaf: np.ndarray, column: np.ndarray, cut: float) -> None:
    for i in range(len(leaf)):
        leaf[i] = 2 * leaf[i] + (column[i] > cut)
