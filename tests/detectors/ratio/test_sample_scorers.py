"""The contract of the methods that only score the sample they were given."""

import cvxpy as cp
import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.metrics.pairwise import rbf_kernel

import hullwatch as hw


@pytest.fixture(params=[hw.KMM, hw.LocalizedLogisticRatio])
def method(request):
    return request.param


@pytest.fixture
def samples(rng):
    return rng.normal(size=(150, 3)), rng.normal(0, 1.5, (100, 3))


def test_each_row_gets_a_ratio_and_a_graded_score(method, samples):
    model = method().fit(samples[0], unlabeled=samples[1])
    assert model.ratios_.min() >= 0
    assert len(np.unique(model.scores_)) == 100
    assert spearmanr(model.ratios_, model.scores_).statistic < -0.95
    assert model.converged_
    assert model.duality_gap_ <= model.tol * abs(model.objective_)


def test_a_clone_gives_the_same_result_in_other_units(method, samples):
    model = method(random_state=3).fit(samples[0], unlabeled=samples[1])
    normal, new = (X * [1e-9, 1, 1e9] + [0, 1e6, 0] for X in samples)
    np.testing.assert_allclose(
        clone(model).fit(normal, unlabeled=new).scores_, model.scores_, atol=1e-3
    )


def test_stopping_short_is_reported(method, samples):
    with pytest.warns(ConvergenceWarning, match=method.__name__):
        model = method(max_iter=1).fit(samples[0], unlabeled=samples[1])
    assert not model.converged_


def test_needs_a_second_sample_of_limited_size(method, samples):
    with pytest.raises(NotFittedError):
        method().explain(samples[1])
    with pytest.raises(hw.InputError, match="give `unlabeled`"):
        method().fit(samples[0])
    with pytest.raises(hw.InputError, match=r"at most .* LogisticRatio"):
        method().fit(samples[0], unlabeled=np.zeros((method.most_rows + 1, 3)))


@pytest.mark.parametrize("penalty", [0, 0.01])
def test_kmm_reaches_cvxpys_optimum(samples, penalty):
    normal, new = samples
    model = hw.KMM(bandwidth=1.0, penalty=penalty, scale=False).fit(normal, unlabeled=new)
    K = rbf_kernel(new, gamma=0.5) + 100 * penalty * np.eye(100)
    x = cp.Variable(100, bounds=[0, 1000])
    cost = cp.quad_form(x, K) / 2 - 100 * rbf_kernel(new, normal, gamma=0.5).mean(axis=1) @ x
    best = cp.Problem(cp.Minimize(cost), [cp.abs(cp.mean(x) - 1) <= 0.9]).solve(solver="CLARABEL")
    assert model.objective_ == pytest.approx(best, rel=1e-5)
    np.testing.assert_allclose(model.ratios_, x.value, atol=0.01)


def test_kmm_weights_undo_a_shift(rng):
    target, source = rng.normal(1, 0.7, (800, 1)), rng.normal(0, 1, (800, 1))
    weights = hw.KMM().fit(target, unlabeled=source).ratios_
    assert np.average(source[:, 0], weights=weights) == pytest.approx(1, abs=0.15)


def test_each_outlier_gets_its_own_features(rng):
    def table(X):
        shift = pl.Series("shift", rng.choice(["day", "night"], len(X)))
        return pl.DataFrame(X, list("abcde"), orient="row").insert_column(1, shift)

    normal, new = rng.normal(size=(2, 200, 5))
    new[:3, 0], new[3:6, 4] = 7, -7
    model = hw.LocalizedLogisticRatio().fit(table(normal), unlabeled=table(new))
    assert model.outlier_features(1)[:6] == [["a"]] * 3 + [["e"]] * 3
    assert model.importances_.shape == (200, 6)


def test_a_weight_for_every_cell_has_its_limit(rng):
    X = rng.normal(size=(1100, 1000))
    with pytest.raises(hw.InputError, match="at most 2,000,000 weights"):
        hw.LocalizedLogisticRatio().fit(X, unlabeled=X)
