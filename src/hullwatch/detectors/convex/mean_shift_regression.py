from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.core.sample import Sample
from hullwatch.detectors.convex.bulk import tame_rows
from hullwatch.errors import InputError, warn_stopped_short
from hullwatch.numerics.columns import rows_outside
from hullwatch.numerics.huber import HuberProgram
from hullwatch.tables.frames import as_rows
from hullwatch.tables.roles import Role
from hullwatch.tables.schema import locate

_FAR = 8.0  # spans of a column's middle seven eighths
_ALPHAS = np.geomspace(1e-9, 10, 31)  # in units of the predictors' mean sum of squares


@dataclass(eq=False, repr=False)
class MeanShiftRegression(Detector):
    """How far a target column lies from what the other columns predict, in robust deviations.

    Our reconstruction of CM_TMSOM (Taylan, Yerlikaya-Özkurt, Bilgiç Uçak and Weber). Rows with
    significant studentised residuals each get a shift of their own, and the fit minimises

        sum Huber(y - intercept - X coef - shifts) + alpha |coef|^2 / 2 + shift_alpha |shifts|^2 / 2

    Parameters
    ----------
    target : the column, by name or position; by default the last number that varies.
    alpha : the penalty on the coefficients; "auto" chooses by generalised cross-validation.
    shift_alpha : the penalty on the shifts. At 0 a shifted row has no say in the fit.
    epsilon : the residual, in robust deviations, at which the loss turns from square to straight.
    significance : the chance that any row gets a shift if the noise is Gaussian.
    max_iter, tol : the most Newton steps, and the `kkt_residual_` at which they stop.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=200)
    >>> y = 3 * x + rng.normal(0, 0.1, 200)
    >>> y[17] += 2
    >>> model = MeanShiftRegression().fit(np.column_stack([x, y]))
    >>> model.coef_.round(1), model.shifted_, model.shifts_.round()
    (array([3.]), array([17]), array([2.]))
    """

    target: str | int | None = None
    alpha: float | str = "auto"
    shift_alpha: float = 0.0
    epsilon: float = 1.345
    significance: float = 0.05
    max_iter: int = 100
    tol: float = 1e-8

    saturates = True  # it is blind to a row that is far out, but on the plane

    @property
    def target_(self) -> str:
        return self.schema_.scored[self.column_].name

    @property
    def coef_(self) -> np.ndarray:
        """In the input's units: for the other numbers, then for the levels of any categories."""
        unit = self.embedding_.units[1]
        return np.delete(-self.normal_ / unit, self._axis) * unit[self._axis]

    @property
    def intercept_(self) -> float:
        centre, unit = self.embedding_.units
        return float((self.level_ + self.normal_ @ (centre / unit)) * unit[self._axis])

    @property
    def scale_(self) -> float:
        """The robust deviation of the noise, in the target's units."""
        return float(self.deviation_ * self.profile_.scale[self.column_])

    def predict_target(self, X: Any) -> np.ndarray:
        """The target that each row's other columns predict. Its own target may be empty."""
        check_is_fitted(self)
        cells = self._cells(as_rows(X)).copy()
        cells[:, self.column_] = np.nan
        features = self._features(cells)
        features[:, self._axis] = 0
        centre, unit = self.embedding_.units
        return centre[self._axis] + unit[self._axis] * (self.level_ - features @ self.normal_)

    @property
    def _axis(self) -> int:
        """The target's place among the features, in which the numbers come first."""
        return int(np.count_nonzero(self.profile_.is_number[: self.column_]))

    def _suspect(self) -> int:
        return self.column_

    def _find_target(self) -> int:
        """The target's place among the scored columns."""
        columns, scored = self.schema_.columns, self.schema_.scored
        numbers = [j for j, column in enumerate(scored) if column.levels is None]
        if self.target is None:
            if not numbers:
                raise InputError(f"there is no column of numbers to predict ({self.schema_})")
            return max(numbers, key=lambda j: (scored[j].role == Role.NUMBER, j))
        if not isinstance(self.target, str | int | np.integer):
            raise InputError(f"target must be one column's name or position, not {self.target!r}")
        column = columns[locate([self.target], [c.name for c in columns], "the table")[0]]
        if column not in scored or column.levels is not None:
            raise InputError(
                f"the target {column.name!r} must be a number, but its role is {column.role}"
            )
        return scored.index(column)

    def _fit_sample(self, sample: Sample, rng: np.random.Generator) -> np.ndarray:
        self.column_ = self._find_target()
        return super()._fit_sample(sample, rng)

    def _features(self, cells: np.ndarray) -> np.ndarray:
        """A missing target stays missing: a filled one would lie on the plane and fake its fit."""
        X = super()._features(cells)
        X[~np.isfinite(cells[:, self.column_]), self._axis] = np.nan
        return X

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        limits = settings.count("max_iter", self.max_iter), settings.positive("tol", self.tol)
        known = np.flatnonzero(~np.isnan(X[:, self._axis]))
        if len(known) < 2:
            raise InputError(f"the target {self.target_!r} has too few values to fit on")
        rows = known[tame_rows(X[known])]
        centred = X[rows]
        centred -= (centre := centred.mean(axis=0))
        ridge, axes = self._ridge_program(centred)
        # Far rows start with a shift, and lose it only if the plane of the others suits them.
        far = _has_far_predictor(centred, self._axis)
        program, start = self._shifted_program(
            replace(ridge, stiffness=1.0 - far) if far.any() else ridge
        )
        fit = program.solve(start, *limits)
        b, self.objective_, self.kkt_residual_, self.n_iter_, self.converged_ = fit
        if not self.converged_:
            message = f"MeanShiftRegression stopped at a KKT residual of {self.kkt_residual_:.2g}"
            warn_stopped_short(f"{message}: raise max_iter")
        self.normal_ = np.insert(-axes @ b[1:], self._axis, 1.0)
        self.level_ = float(b[0] + centre @ self.normal_)

        misses = np.nan_to_num(X @ self.normal_ - self.level_)
        shifts = misses * (np.abs(misses) > self.cut_ * self.deviation_)  # for wild rows, in full
        most = program.cap / self.shift_alpha if self.shift_alpha else np.inf
        shrunk = np.clip(misses[rows] / (1 + self.shift_alpha), -most, most)
        shifts[rows] = shrunk * (program.stiffness < 1)
        self.shifted_ = np.flatnonzero(shifts)
        self.shifts_ = shifts[self.shifted_] * self.profile_.scale[self.column_]
        misses[rows] = program.left_out(b)[0]
        self._left_out_misses = misses

    def _shifted_program(self, program: HuberProgram) -> tuple[HuberProgram, np.ndarray]:
        """Settle the scale and which rows get a shift, by rough fits. Also returns the last fit.

        Gross outliers inflate the first scale and mask lesser ones, so the test is run twice.
        Minimising over a row's shift leaves the same loss, only softer, so shifts add no unknowns.
        """
        epsilon = settings.positive("epsilon", self.epsilon)
        shift_alpha = settings.positive("shift_alpha", self.shift_alpha, or_zero=True)
        softened = shift_alpha / (1 + shift_alpha)
        b = program.solve(np.zeros(len(program.ridge)), 1, 0.0).coefficients
        cap = epsilon * _robust_scale(program.y - program.X @ b, program.y)
        program = replace(program, cap=cap)
        for _ in range(2):
            b = program.solve(b, 5, 5e-3).coefficients
            residuals, variances = program.left_out(b)
            studentised = np.abs(residuals) / np.sqrt(variances)
            self.deviation_, self.cut_ = _robust_scale(studentised, program.y), self._cut(variances)
            stiffness = np.where(studentised > self.cut_ * self.deviation_, softened, 1.0)
            program = replace(program, cap=epsilon * self.deviation_, stiffness=stiffness)
        return program, b

    def _ridge_program(self, centred: np.ndarray) -> tuple[HuberProgram, np.ndarray]:
        """Plain ridge regression on an intercept and the predictors' principal axes, and those.

        The penalty is the same on any axes, and on these there are never more columns than rows.
        """
        y, predictors = centred[:, self._axis].copy(), np.delete(centred, self._axis, axis=1)
        n, d = predictors.shape
        spectrum, axes = np.linalg.eigh(
            predictors.T @ predictors if n > d else predictors @ predictors.T
        )
        varying = spectrum > 1e-14 * spectrum.max(initial=0)
        spectrum, axes = spectrum[varying], axes[:, varying]
        if n <= d:
            axes = predictors.T @ axes / np.sqrt(spectrum)
        design = np.column_stack([np.ones(n), predictors @ axes])
        if self.alpha == "auto":
            self.alpha_ = _cross_validated_alpha(design[:, 1:], spectrum, y)
        else:
            self.alpha_ = settings.positive("alpha", self.alpha, or_zero=True)
        ridge = np.append(0.0, np.full(len(spectrum), self.alpha_))
        return HuberProgram(design, y, ridge, np.inf, np.ones(n), design.T @ design), axes

    def _cut(self, variances: np.ndarray) -> float:
        """Bonferroni's bound on a studentised residual."""
        level = settings.share("significance", self.significance) / len(variances)
        freedom = (1 / variances).sum() - 1  # the rows, less their leverages and the one left out
        return float(-stdtrit(max(freedom, 1.0), level / 2))

    def _score(self, X: np.ndarray) -> np.ndarray:
        return np.nan_to_num(np.abs(X @ self.normal_ - self.level_) / self.deviation_)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray:
        return np.abs(self._left_out_misses) / self.deviation_

    def _copy_for_refit(self) -> Self:
        return super()._copy_for_refit().set_params(alpha=self.alpha_)


def _has_far_predictor(X: np.ndarray, target: int) -> np.ndarray:
    """Two such rows, say with 999 for no reading, would pin the plane and vouch for each other."""
    sample = np.sort(X[:: len(X) // 256 + 1], axis=0)
    low, high = sample[[len(sample) // 16, -1 - len(sample) // 16]]
    margin = np.where(high > low, _FAR * (high - low), np.inf)
    margin[target] = np.inf
    far = rows_outside(X, low - margin, high + margin)
    return far & (far.sum() <= len(X) // 10)


def _cross_validated_alpha(components: np.ndarray, spectrum: np.ndarray, y: np.ndarray) -> float:
    """The penalty with the least generalised cross-validation error, on orthogonal columns."""
    if not len(spectrum):
        return 0.0
    offsets = y - np.partition(y, len(y) // 2)[len(y) // 2]
    bound = 10 * _robust_scale(offsets, y)  # so that gross outliers do not pass for noise
    y = offsets.clip(-bound, bound)
    y -= y.mean()
    explained, alphas = (y @ components) ** 2 / spectrum, _ALPHAS * spectrum.mean()
    shrunk = alphas[:, None] / (spectrum + alphas[:, None])
    errors = max(y @ y - explained.sum(), 0) + shrunk**2 @ explained
    # Counting each degree of freedom 1.4 times keeps it from interpolating (Kim and Gu).
    freedom = len(y) - 1 - 1.4 * (1 - shrunk).sum(axis=1)
    return float(alphas[np.argmin(errors / np.maximum(freedom, 1e-30) ** 2)])


def _robust_scale(residuals: np.ndarray, y: np.ndarray) -> float:
    """The noise's deviation from the median size; where most are tied, from the mean size."""
    sizes = np.abs(residuals)
    median = np.partition(sizes, len(sizes) // 2)[len(sizes) // 2]
    return float(max(1.4826 * median, 0.1 * sizes.mean(), 1e-7 * np.abs(y).mean()) or 1.0)
