from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.numerics.mixture import Mixture
from hullwatch.tables.frames import as_rows

_SEARCH_ROWS = 5000
_LEAST_SHARE = 0.04  # of the rows in one component, where they may hold anomalies
_COUNTS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16)


@dataclass(eq=False, repr=False)
class GaussianMixture(Detector):
    """Minus the log density of a mixture of Gaussians, fitted by EM to all rows, whole or not.

    Densities over different columns cannot be compared, so a missing cell adds what a typical
    value would have added to the score. `log_density` gives the plain marginal instead.

    Parameters
    ----------
    n_components : their number; "auto" takes the best by `criterion`, "bic" or "aic".
    max_iter, tol : EM stops after this many rounds, or this small a gain in mean log-likelihood.
    reg_covar : added to every variance.

    >>> rng = np.random.default_rng(0)
    >>> x = rng.normal(size=(600, 2)) + 10 * rng.integers(2, size=(600, 1))
    >>> x[::10, 0] = np.nan
    >>> model = GaussianMixture().fit(x)
    >>> model.n_components_, model.is_anomaly([[np.nan, 10], [5, 5]])
    (2, array([False,  True]))
    """

    n_components: int | str = "auto"
    criterion: str = "bic"
    max_iter: int = 100
    tol: float = 1e-3
    reg_covar: float = 1e-6

    _original = None  # for a refit: the mixture to start from, and its axes' origins and units

    @property
    def weights_(self) -> np.ndarray:
        return self.mixture_.weights

    @property
    def means_(self) -> np.ndarray:
        return self.embedding_.in_input_units(self.mixture_.means, self.mixture_.covariances)[0]

    @property
    def covariances_(self) -> np.ndarray:
        return self.embedding_.in_input_units(self.mixture_.means, self.mixture_.covariances)[1]

    def log_density(self, X: Any) -> np.ndarray:
        """The log density of each row's observed cells, in standard units unless `scale=False`."""
        return self.mixture_.log_density(self._features(self._cells(as_rows(X))))

    def outlier_test(self, training: Any, X: Any, n_resamples: int = 199) -> np.ndarray:
        """Woodward and Sain's likelihood-ratio test: a bootstrap p-value for each row of `X`.

        The statistic is the change in the maximised log-likelihood when the row joins
        `training`, the rows that the model was fitted on. In each resample the row that plays
        the newcomer has the tested row's missing cells. Every resample costs a few rounds of EM.
        The details are our reconstruction of the paper.
        """
        known, new = (self._features(self._cells(as_rows(each))) for each in (training, X))
        rng = settings.generator(self.random_state)
        patterns, pattern_of = np.unique(np.isnan(new), axis=0, return_inverse=True)
        fitted = self._maximised(self.mixture_, known)
        observed = np.array([self._gain(fitted, known, row) for row in new])
        as_extreme = np.zeros(len(new))
        for _ in range(settings.count("n_resamples", n_resamples)):
            resample = known[rng.integers(len(known), size=len(known))]
            refitted, null = self._maximised(fitted, resample), []
            for holes in patterns:
                donors = np.flatnonzero(~np.isnan(known[:, ~holes]).any(axis=1))
                row = known[rng.choice(donors if len(donors) else len(known))]
                null.append(self._gain(refitted, resample, np.where(holes, np.nan, row)))
            as_extreme += np.array(null)[pattern_of] <= observed
        return (1 + as_extreme) / (1 + n_resamples)

    def _maximised(self, start: Mixture, X: np.ndarray) -> Mixture:
        return start.improve(X, self.ridge_, self.max_iter, tol=0.01 / len(X))[0]

    def _gain(self, fitted: Mixture, X: np.ndarray, row: np.ndarray) -> float:
        joined = np.vstack([X, row])
        after = self._maximised(fitted, joined).log_density(joined).sum()
        return float(after - fitted.log_density(X).sum())

    def _features(self, cells: np.ndarray) -> np.ndarray:
        return self.embedding_.transform(self.profile_.standardise(cells), fill=False)

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        settings.count("max_iter", self.max_iter)
        settings.positive("tol", self.tol, or_zero=True)
        n, d = X.shape
        self.ridge_ = settings.positive("reg_covar", self.reg_covar, or_zero=True)
        if n < 2 * d:  # too few rows to estimate even one covariance
            spreads = np.nan_to_num(X - np.median(np.nan_to_num(X), axis=0)).var(axis=0)
            self.ridge_ += 1.0 if self.scale else float(np.median(spreads))
        start = self._warm_start()
        if start is None:
            start = self._search(X[rng.choice(n, min(n, _SEARCH_ROWS), replace=False)], rng)
        self.mixture_, history = start.improve(X, self.ridge_, self.max_iter, self.tol)
        self.n_components_, self.n_iter_ = len(self.mixture_.weights), len(history)
        self.log_likelihoods_ = np.array(history)
        self.converged_ = len(history) > 1 and abs(history[-1] - history[-2]) < self.tol

    def _warm_start(self) -> Mixture | None:
        """The original mixture on this fit's axes. Narrow components would miss their rows else."""
        if self._original is None:
            return None
        (mixture, (old_centre, old_unit)), (centre, unit) = self._original, self.embedding_.units
        if np.abs(np.log(old_unit) - np.log(unit)).max() > 5:  # a held row had set the unit
            return None
        stretch = old_unit / unit
        means = mixture.means * stretch + (old_centre - centre) / unit
        return Mixture(mixture.weights, means, mixture.covariances * np.outer(stretch, stretch))

    def _search(self, X: np.ndarray, rng: np.random.Generator) -> Mixture:
        """Where EM on all rows should start, judged on a sample."""
        filled = self.embedding_.fill(X)
        if self.n_components != "auto":
            k = settings.count("n_components", self.n_components)
            return Mixture.from_clusters(filled, k, self.ridge_, rng)
        settings.choice("criterion", self.criterion, ["bic", "aic"])
        penalty = np.log(len(X)) if self.criterion == "bic" else 2.0
        tried: list[tuple[float, Mixture]] = []
        for k in _COUNTS:
            start = Mixture.from_clusters(filled, k, self.ridge_, rng)
            if tried and start.n_parameters > X.size / 4:
                break
            mixture, history = start.improve(X, self.ridge_, min(self.max_iter, 20), self.tol)
            cost = penalty * mixture.n_parameters - 2 * len(X) * history[-1]
            # A few outliers must not get a component of their own, which would vouch for them.
            least = max((X.shape[1] + 1) / len(X), _LEAST_SHARE * self.contaminated)
            tried.append((cost if k == 1 or mixture.weights.min() >= least else np.inf, mixture))
            if np.argmin([cost for cost, _ in tried]) < len(tried) - 2:
                break
        return min(tried, key=lambda trial: trial[0])[1]

    def _score(self, X: np.ndarray) -> np.ndarray:
        return -self.mixture_.log_density(X, typical_holes=True)

    def _leave_one_out(self, X: np.ndarray) -> np.ndarray | None:
        return self._score(X) if len(X) > 100 * self.mixture_.n_parameters else None

    def _copy_for_refit(self) -> Self:
        copy = super()._copy_for_refit().set_params(max_iter=min(self.max_iter, 5))
        copy._original = self.mixture_, self.embedding_.units
        return copy
