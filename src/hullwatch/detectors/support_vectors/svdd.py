import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.core.bulk_tail import bulk_p_values, p_values_past_plateau
from hullwatch.core.detector import Detector
from hullwatch.core.sample import Sample, anomaly_labels
from hullwatch.detectors.support_vectors import precomputed
from hullwatch.detectors.support_vectors.kernel_choice import kernel_space
from hullwatch.detectors.support_vectors.left_out import MOST_FREE, left_out_excess
from hullwatch.detectors.support_vectors.training_set import TrainingSet
from hullwatch.errors import InputError, warn_stopped_short
from hullwatch.numerics.enclosing_ball import Ball, Solution, solve
from hullwatch.tables.frames import Rows, as_rows

_MOST_PAIRS = 1e12  # of a row and a support vector: some minutes of work

_LEAST_TAIL = 0.15


@dataclass(eq=False, repr=False)
class SVDD(Detector):
    """Support vector data description (Tax and Duin, 2004): the smallest ball, in the space of a
    kernel, that holds all but a share `nu` of the rows.

    The score is the squared distance from the centre less the squared radius. With the Gaussian
    kernel this is the one-class SVM. Rows that `y` marks with 1 are pushed outside (NSVDD).

    Parameters
    ----------
    nu : at most this share of the rows lies outside, and at least this share are support vectors.
    gamma : of exp(-gamma |x - y|^2) or (gamma x'y + coef0)^degree. "auto" follows the spread of
        the rows, and "scale" is scikit-learn's rule.
    kernel : "gaussian" (or "rbf"), "linear", "polynomial" (or "poly") or "precomputed".
    degree, coef0 : of the polynomial kernel.
    anomaly_cost : what a known anomaly inside the ball costs, relative to a normal row outside.
    tol : the violation of the optimality conditions to stop at, relative to the scores' scale.
        None is 1e-10 for the linear kernel and 1e-5 for the others.
    max_iter : the most steps, each of which moves weight between two rows.

    Attributes
    ----------
    support_, dual_coef_ : the support vectors' row numbers, and their weights, which sum to 1.
    radius_, squared_radius_ : known anomalies can make the square negative; the radius is then 0.

    >>> ball = SVDD(nu=1 / 3, kernel="linear", scale=False).fit([[-1, 0], [1, 0], [0, 0.5]])
    >>> ball.support_, ball.dual_coef_, round(ball.radius_, 6)
    (array([0, 1]), array([0.5, 0.5]), 1.0)
    >>> ball.anomaly_score([[0, 0], [1, 0], [2, 0]]).round(6)
    array([-1.,  0.,  3.])
    """

    nu: float = 0.1
    gamma: float | str = "auto"
    kernel: str = "gaussian"
    degree: int = 3
    coef0: float = 1.0
    anomaly_cost: float = 10.0
    tol: float | None = None
    max_iter: int = 10_000_000

    takes_labels: ClassVar[bool] = True
    # In a copy made for calibration, the ball of all rows. An annotation would make it a parameter.
    _original = cast(Ball | None, None)

    @property
    def saturates(self) -> bool:  # type: ignore[override]
        return self.ball_.space.kind == "gaussian"

    @property
    def leaves_out_fairly(self) -> bool:  # type: ignore[override]
        return self.n_free_ <= MOST_FREE

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """`y` is 1 for a known anomaly. A normal row's weight scales its cost of lying outside."""
        return self._fit_table(X, y, sample_weight)

    def _fit(
        self,
        X: np.ndarray,
        rng: np.random.Generator,
        sample_weight: np.ndarray | None = None,
        anomalies: np.ndarray | None = None,
    ) -> None:
        self._check(len(X))
        space = kernel_space(X, self.kernel, self.gamma, self.degree, self.coef0)
        rows = TrainingSet.gather(space, X, anomalies, self.nu, self.anomaly_cost)
        weights = np.ones(len(X)) if sample_weight is None else sample_weight / sample_weight.max()
        solution, weights = self._enclose(rows, weights, self._original, rng)

        self.ball_: Ball = solution.ball
        self.gamma_, self.squared_radius_ = space.gamma, self.ball_.squared_radius
        self.radius_ = math.sqrt(max(self.squared_radius_, 0))
        alpha = rows.by_row(solution, weights)
        self.support_, self.dual_coef_ = np.flatnonzero(alpha), alpha[alpha != 0]
        self.objective_, self.duality_gap_ = solution.objective, solution.duality_gap
        self.n_iter_, self.converged_ = solution.steps, solution.converged
        self.n_free_ = int(solution.free.sum())
        self._solved = solution, rows.places, rows.bounds(weights)
        if not self.converged_ and self._original is None:
            warn_stopped_short(
                f"{type(self).__name__} stopped after {self.n_iter_} steps with a duality gap of "
                f"{self.duality_gap_:.2g}; raise max_iter or tol"
            )

    def _enclose(
        self, rows: TrainingSet, weights: np.ndarray, start: Ball | None, rng: np.random.Generator
    ) -> tuple[Solution, np.ndarray]:
        """The solution, and the weights of the normal rows in it, which variants revise."""
        return self._solve(rows, weights, start), weights

    def _solve(
        self,
        rows: TrainingSet,
        weights: np.ndarray,
        start: Solution | Ball | None,
        least_tol: float = 0.0,
    ) -> Solution:
        tol = max(self.tol or (1e-10 if self.kernel == "linear" else 1e-5), least_tol)
        return solve(rows.program(weights), tol, int(self.max_iter), start)

    def _check(self, n: int) -> None:
        if settings.positive("nu", self.nu) > 1:
            raise InputError(f"nu must be at most 1, not {self.nu!r}")
        settings.positive("anomaly_cost", self.anomaly_cost)
        settings.count("max_iter", self.max_iter)
        if self.tol is not None:
            settings.positive("tol", self.tol)
        limit = int(math.sqrt(_MOST_PAIRS / max(self.nu, 0.01)))
        if n > limit and self.kernel != "linear":
            raise InputError(
                f"{type(self).__name__} with nu={self.nu} takes up to {limit:,} rows, not {n:,}; "
                "fit it on a sample, or use IsolationForest or GaussianMixture"
            )

    def _score(self, X: np.ndarray) -> np.ndarray:
        excess = self.ball_.excess(self.ball_.space.place(X))
        if self._original is not None and self.saturates:
            # Far rows all score near the ceiling, which differs a little from fit to fit.
            excess *= self._original.ceiling / self.ball_.ceiling
        return excess

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        scores = left_out_excess(*self._solved)
        del self._solved  # it holds all the training rows
        return scores

    def _bulk_p_values(self, scores: np.ndarray) -> np.ndarray:
        if not self.saturates:
            return p_values_past_plateau(scores, 0.0)
        # No tail can be fitted under a ceiling, so turn the kernel sum back into a distance.
        left = 1 - scores / self.ball_.ceiling
        depth = -np.log(np.maximum(left, 1e-12)) + 1000 * np.maximum(-left, 0)
        distances = np.sign(depth) * (np.sqrt(1 + np.abs(depth)) - 1)
        # In few columns most rows lie on the surface, to within a few percent of the kernel sum.
        return bulk_p_values(distances, least_scale=_LEAST_TAIL)

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit()
        copy._original = self.ball_
        if self.saturates:
            copy.gamma = self.gamma_
        return copy

    def _learn(
        self, rows: Rows, y: Any = None, sample_weight: Any = None, unlabeled: Any = None
    ) -> tuple[Sample, np.ndarray | None, np.random.Generator]:
        diagonal = None
        if self.kernel == "precomputed":
            rows, diagonal = precomputed.training_points(rows)
        sample, left_out, rng = super()._learn(rows, y, sample_weight, unlabeled)
        self.diagonal_ = diagonal
        if sample.rows is not None:  # `_fit` saw the normal rows first, and none of weight zero
            marked = np.zeros(len(rows), bool) if y is None else anomaly_labels(y, len(rows))
            if sample_weight is not None:
                marked &= np.asarray(sample_weight, dtype=float) > 0
            numbers = np.concatenate([sample.rows, np.flatnonzero(marked)])[self.support_]
            self.support_, self.dual_coef_ = np.sort(numbers), self.dual_coef_[numbers.argsort()]
        return sample, left_out, rng

    # A precomputed kernel's values are no measurements: they are neither scaled nor guarded.

    def explain(self, X: Any, *, training: bool = False) -> list[str]:
        if self.kernel != "precomputed":
            return super().explain(X, training=training)
        check_is_fitted(self)
        K = self._cells(as_rows(X)) if not training else np.asarray(as_rows(X).data, dtype=float)
        means = K[:, : self.n_features_in_].mean(axis=1)
        return [f"its mean kernel value with the training rows is {mean:.3g}" for mean in means]

    def _cells(self, rows: Rows) -> np.ndarray:
        if self.kernel != "precomputed":
            return super()._cells(rows)
        return precomputed.new_points(rows, self.n_features_in_, self.diagonal_)

    def _features(self, cells: np.ndarray) -> np.ndarray:
        if self.kernel != "precomputed":
            return super()._features(cells)
        if cells.shape[1] != len(self.schema_.columns) or (self.schema_.n_levels >= 0).any():
            raise InputError(
                "every column of a precomputed kernel must be scored as a number; "
                f"pass number=list(range({self.n_features_in_ + 1})) and no other column roles"
            )
        return cells

    def _guarded(self, scores: np.ndarray, cells: np.ndarray, own: bool) -> np.ndarray:
        return scores if self.kernel == "precomputed" else super()._guarded(scores, cells, own)

    @property
    def n_features_in_(self) -> int:
        return super().n_features_in_ - 2 * (self.kernel == "precomputed")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
