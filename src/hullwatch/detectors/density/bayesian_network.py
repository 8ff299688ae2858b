from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import entr

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.detectors.density.grid import Grid, Tally
from hullwatch.numerics.threads import map_rows, thread_map

_WORK = 3e8  # cells read in the search for the tree
_MOST_LEVELS = 64  # that the search tells apart in one column


@dataclass(eq=False, repr=False)
class BayesianNetwork(Detector):
    """Minus the log probability of a row under a Chow-Liu tree on binned columns.

    Each column depends on one parent, and the tree keeps as much mutual information as any can.
    The survey names the method without a model, so this one is our reconstruction.

    Parameters
    ----------
    bins : equal-width bins for each number; "auto" grows with the number of rows.
    alpha : the weight, in rows, of a column's overall shares within each level of its parent.

    >>> rows = [["rain", "wet"], ["sun", "dry"]] * 50
    >>> BayesianNetwork().fit(rows).is_anomaly([["rain", "wet"], ["rain", "dry"]])
    array([False,  True])
    """

    bins: int | str = "auto"
    alpha: float = 5.0

    saturates = True

    def _features(self, cells: np.ndarray) -> np.ndarray:
        return cells

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        settings.positive("alpha", self.alpha)
        n, d = X.shape
        bins = round(2 * n**0.25) if self.bins == "auto" else settings.count("bins", self.bins)
        self.grid_ = Grid.even(self.profile_, bins)
        codes = self.grid_.codes(X)
        sample = rng.permutation(n)[: int(np.clip(_WORK / d**2, 200, 100_000))]
        self.parents_ = _chow_liu(np.minimum(codes[:, sample], _MOST_LEVELS))
        self.singles_ = [Tally.of(codes[[j]]) for j in range(d)]
        self.pairs_ = [Tally.of(codes[[self.parents_[j], j]]) for j in range(1, d)]

    def _score(self, X: np.ndarray) -> np.ndarray:
        return map_rows(lambda rows: self._surprise(rows, own=False), X)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        if len(X) < 50 * X.shape[1]:  # the tree itself would fit the training rows too well
            return None
        return map_rows(lambda rows: self._surprise(rows, own=True), X)

    def _surprise(self, cells: np.ndarray, own: bool) -> np.ndarray:
        codes = self.grid_.codes(cells, own)
        counts = np.array([tally.count(codes[[j]], own) for j, tally in enumerate(self.singles_)])
        chances = (counts + 0.5) / (self.profile_.n_rows - own + self.grid_.sizes[:, None] / 2)
        for j, tally in enumerate(self.pairs_, start=1):
            parent = self.parents_[j]
            together = tally.count(codes[[parent, j]], own)
            chances[j] = (together + self.alpha * chances[j]) / (counts[parent] + self.alpha)
        return -np.log(chances).sum(axis=0)


def _chow_liu(codes: np.ndarray) -> np.ndarray:
    """Each column's parent in the tree of greatest mutual information; the root, 0, has -1."""
    (d, n), size = codes.shape, codes.max() + 1
    entropy_of_count = entr(np.arange(n + 1) / n)

    def joint_entropies(j: int) -> np.ndarray:
        keys = codes[j:] + (size * codes[j] + size**2 * np.arange(d - j)[:, None])
        counts = np.bincount(keys.ravel(), minlength=(d - j) * size**2).reshape(d - j, -1)
        return np.pad(entropy_of_count[counts].sum(axis=1), (j, 0))

    joint = np.array(thread_map(joint_entropies, range(d)))
    information = np.diag(joint)[:, None] + np.diag(joint) - joint
    tree = minimum_spanning_tree(np.triu(information.max() + 1 - information, k=1))
    return np.maximum(breadth_first_order(tree, 0, directed=False)[1], -1)
