from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.detectors.ratio.convergence import Certified
from hullwatch.detectors.ratio.sample_scorer import SampleScorer
from hullwatch.errors import InputError
from hullwatch.numerics.network_logistic import NetworkLogistic
from hullwatch.numerics.pairwise import PointIndex

_FARTHEST = 100.0  # standard deviations; beyond this the range guard speaks for a cell
_MOST_CELLS = 2_000_000


@dataclass(eq=False, repr=False)
class LocalizedLogisticRatio(Certified, SampleScorer):
    """A sparse logistic regression for every row, tied to its neighbours' (Yamada et al., 2017).

    Each row's own weights say which columns set it apart from the normal rows: see
    `outlier_features`. The second sample is limited to 20,000 rows. The program is rebuilt from
    a description of the paper, and the graph's weights and the solver are our own.

    Parameters
    ----------
    fusion : the weight of the penalty on differences between neighbours' weights.
    sparsity : the weight of the penalty on each row's squared sum of absolute weights.
    n_neighbors : the neighbours that each row is tied to.
    tol, max_iter : the relative duality gap at which the solver stops, and its most steps.

    >>> rng = np.random.default_rng(0)
    >>> normal, new = rng.normal(size=(2, 200, 5))
    >>> new[7, 3] = 6
    >>> model = LocalizedLogisticRatio().fit(normal, unlabeled=new)
    >>> int(model.scores_.argmax()), model.outlier_features(1)[7]
    (7, ['x3'])
    """

    fusion: float = 0.1
    sparsity: float = 1.0
    n_neighbors: int = 7
    tol: float = 1e-5
    max_iter: int = 20_000

    most_rows: ClassVar[int] = 20_000

    def outlier_features(self, k: int = 3) -> list[list[str]]:
        """For each row of the second sample, up to `k` columns with a weight, largest first."""
        check_is_fitted(self, "scores_")
        names = [column.name for column in self.schema_.scored]
        ranked = np.argsort(-self.importances_, axis=1, kind="stable")[:, : settings.count("k", k)]
        return [
            [names[j] for j in columns if sizes[j] > 0]
            for columns, sizes in zip(ranked, self.importances_, strict=True)
        ]

    def _fit(
        self, top: np.ndarray, bottom: np.ndarray, shown: int
    ) -> tuple[np.ndarray, np.ndarray]:
        fusion = settings.positive("fusion", self.fusion, or_zero=True)
        sparsity = settings.positive("sparsity", self.sparsity)
        tol, max_iter = (
            settings.positive("tol", self.tol),
            settings.count("max_iter", self.max_iter),
        )
        if (cells := top.size + bottom.size) > _MOST_CELLS:
            raise InputError(
                f"LocalizedLogisticRatio fits at most {_MOST_CELLS:,} weights, one for each cell "
                f"of both samples, not {cells:,}; LogisticRatio takes any number"
            )
        X = np.vstack([bottom, top])
        X = X.clip(-_FARTHEST, _FARTHEST) if self.scale else X
        labels = np.repeat([-1.0, 1.0], [len(bottom), len(top)])
        edges, closeness = _graph(X, settings.count("n_neighbors", self.n_neighbors))
        strengths = 2 * fusion * closeness  # the penalty counts each pair in both orders
        program = NetworkLogistic(labels[:, None] * X, edges, strengths, sparsity)
        weights = self._accept(program.solve(tol, max_iter))[: len(bottom)]
        self.coef_ = weights[:shown]
        by_column = np.eye(len(self.schema_.scored))[self.embedding_.owners]
        self.importances_ = np.abs(self.coef_) @ by_column
        scores = -np.einsum("ij,ij->i", weights, X[: len(bottom)]) - np.log(len(bottom) / len(top))
        return np.exp(-scores), scores


def _graph(X: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of neighbours once, with a Gaussian weight on the scale of the usual link."""
    distances, neighbours = PointIndex(X).nearest(None, min(k, len(X) - 1))
    rows = np.arange(len(X))[:, None]
    keys = np.minimum(rows, neighbours) * len(X) + np.maximum(rows, neighbours)
    keys, first = np.unique(keys, return_index=True)
    lengths = distances.ravel()[first]
    usual = np.median(lengths[lengths > 0]) if lengths.any() else 1.0
    return np.column_stack(np.divmod(keys, len(X))), np.exp(-np.square(lengths / usual) / 2)
