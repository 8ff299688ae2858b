"""The ratio detectors that score new rows, against known ratios and their own definitions."""

import cvxpy as cp
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

import hullwatch as hw

RATIOS = [hw.ULSIF, hw.RuLSIF, hw.KuLSIF, hw.LSIF, hw.KLIEP, hw.LogisticRatio, hw.BoostedRatio]
FIXED = {"bandwidth": 1.0, "penalty": 0.02, "scale": False}


@pytest.fixture
def samples(rng):
    return rng.normal(size=(60, 2)), rng.normal(0.3, 1.5, (45, 2))


def bumps(model, *tables):
    return [rbf_kernel(X, model.bumps_.centres, gamma=0.5) for X in tables]


@pytest.mark.parametrize("method", RATIOS)
def test_recovers_a_known_ratio(method, rng):
    narrow, wide = rng.normal(0, 1, (3000, 1)), rng.normal(0, 2, (2000, 1))
    model = method().fit(narrow, unlabeled=wide)
    truth, alpha = 2 * np.exp(-3 * wide[:, 0] ** 2 / 8), getattr(model, "alpha", 0)
    errors = model.ratio(wide) - truth / (alpha * truth + 1 - alpha)
    assert np.sqrt(np.mean(errors**2)) < 0.17  # a constant is off by 0.72


@pytest.mark.parametrize("method", RATIOS)
def test_weights_move_the_second_sample_onto_the_first(method, rng):
    target, source = rng.normal(1, 0.7, (1000, 1)), rng.normal(0, 1, (1000, 1))
    weights = method().fit(target, unlabeled=source).ratio(source)
    assert weights.min() >= 0
    assert np.average(source[:, 0], weights=weights) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("method", RATIOS)
def test_a_second_sample_keeps_the_false_alarm_rate(method, rng):
    normal, unlabeled, fresh = rng.normal(size=(3, 2000, 3))
    unlabeled[:100] += 3
    model = method(false_alarm_rate=0.05).fit(normal, unlabeled=unlabeled)
    assert 0.02 < model.is_anomaly(fresh).mean() < 0.08
    assert model.is_anomaly(unlabeled[:100]).mean() > 0.9


@pytest.mark.parametrize("alpha", [0, 0.4])
def test_rulsif_is_a_clipped_ridge_solve(samples, alpha):
    model = hw.RuLSIF(alpha=alpha, **FIXED).fit(samples[0], unlabeled=samples[1])
    u, v = bumps(model, *samples)
    H = alpha * u.T @ u / 60 + (1 - alpha) * v.T @ v / 45
    x = np.linalg.solve(H + 0.02 * np.eye(60), u.mean(axis=0)).clip(0)
    np.testing.assert_allclose(model.ratio(samples[1]), v @ x)
    squares = alpha * np.mean((u @ x) ** 2) + (1 - alpha) * np.mean((v @ x) ** 2)
    assert model.divergence_ == pytest.approx(np.mean(u @ x) - squares / 2 - 0.5)


def test_ulsif_is_rulsif_without_mixing(samples):
    plain, relative = (
        m.fit(samples[0], unlabeled=samples[1]) for m in (hw.ULSIF(), hw.RuLSIF(alpha=0))
    )
    assert np.array_equal(plain.ratio(samples[1]), relative.ratio(samples[1]))


def test_kulsif_on_every_row_is_the_papers_solution(samples):
    top, bottom = samples
    model = hw.KuLSIF(n_centres=105, **FIXED).fit(top, unlabeled=bottom)
    K, pull = rbf_kernel(bottom, gamma=0.5), rbf_kernel(bottom, top, gamma=0.5).mean(axis=1) / 0.02
    expected = K @ np.linalg.solve(K / 45 + 0.02 * np.eye(45), -pull / 45) + pull
    np.testing.assert_allclose(model.ratio(bottom), expected.clip(0), atol=1e-5)


def lsif_program(u, v, x):
    cost = cp.sum_squares(v @ x) / 90 - cp.mean(u @ x) + 0.02 * cp.sum(x)
    return cost + 1e-3 * cp.sum_squares(x) / 2, [x >= 0], v @ x


def kliep_program(u, v, x):
    return -cp.mean(cp.log(u @ x)), [x >= 0, cp.mean(v @ x) + 0.02 * cp.sum(x) == 1], v @ x


def logistic_program(u, v, x):
    b, prior = cp.Variable(), np.log(60 / 45)
    loss = cp.sum(cp.logistic(-u @ x - b - prior)) + cp.sum(cp.logistic(v @ x + b + prior))
    return loss / 105 + 0.01 * (cp.sum_squares(x) + b**2), [], cp.exp(v @ x + b)


@pytest.mark.parametrize(
    ("method", "program"),
    [(hw.LSIF, lsif_program), (hw.KLIEP, kliep_program), (hw.LogisticRatio, logistic_program)],
)
def test_fits_reach_cvxpys_optimum_or_say_so(samples, method, program):
    model = method(**FIXED).fit(samples[0], unlabeled=samples[1])
    cost, constraints, ratio = program(*bumps(model, *samples), cp.Variable(60))
    best = cp.Problem(cp.Minimize(cost), constraints).solve(solver="CLARABEL")
    assert model.converged_
    assert model.objective_ == pytest.approx(best, rel=1e-5)
    np.testing.assert_allclose(model.ratio(samples[1]), ratio.value, atol=5e-3)
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        model.set_params(max_iter=1).fit(samples[0], unlabeled=samples[1])
    assert not model.converged_
    assert 0 < model.objective_ - best <= model.duality_gap_


def test_kliep_without_a_penalty_averages_one(samples):
    model = hw.KLIEP(penalty=0, bandwidth=1.0).fit(samples[0], unlabeled=samples[1])
    assert model.ratio(samples[1]).mean() == pytest.approx(1)


def test_lsif_still_scores_when_its_penalty_removes_every_bump(samples):
    model = hw.LSIF(penalty=2).fit(samples[0], unlabeled=samples[1])
    assert not model.ratio(samples[1]).any()
    assert np.isfinite(model.anomaly_score(samples[1])).all()


def test_least_squares_detector_is_ridge_regression(samples):
    model = hw.LeastSquaresDetector(n_centres=40, **FIXED).fit(samples[0])
    train, new = bumps(model, *samples)
    fitted = Ridge(0.02, fit_intercept=False).fit(train, np.ones(60)).predict(new)
    np.testing.assert_allclose(
        model.anomaly_probability(samples[1]), 1 - fitted.clip(0, 1), atol=1e-9
    )


def test_a_list_of_settings_is_searched(rng):
    narrow, wide = rng.normal(0, 1, (1000, 1)), rng.normal(0, 2, (1000, 1))
    model = hw.ULSIF(bandwidth=[0.001, 0.8, 90], penalty=[0.3, 500]).fit(narrow, unlabeled=wide)
    assert (model.bandwidth_, model.penalty_) == (0.8, 0.3)


def test_an_outlier_that_is_a_centre_does_not_vouch_for_itself(rng):
    X = rng.normal(size=(80, 3))
    X[11] = 4
    assert hw.ULSIF().fit(X).training_scores_.argmax() == 11


def test_ratio_needs_a_fit_and_takes_no_rows(samples):
    with pytest.raises(NotFittedError):
        hw.KLIEP().ratio(samples[0])
    assert hw.KLIEP().fit(samples[0]).ratio(samples[0][:0]).shape == (0,)


@pytest.mark.parametrize(
    ("method", "name", "value"),
    [
        (hw.ULSIF, "bandwidth", "wide"),
        (hw.ULSIF, "bandwidth", []),
        (hw.ULSIF, "penalty", 0),
        (hw.KuLSIF, "n_centres", 0),
        (hw.KuLSIF, "n_centres", 10**6),
        (hw.RuLSIF, "alpha", 1),
        (hw.LSIF, "ridge", 0),
        (hw.KLIEP, "max_samples", 2),
        (hw.LogisticRatio, "tol", -1),
        (hw.BoostedRatio, "max_depth", 40),
        (hw.BoostedRatio, "alpha", "high"),
        (hw.BoostedRatio, "n_estimators", 0),
        (hw.LeastSquaresDetector, "bandwidth", -1),
    ],
)
def test_bad_parameters_are_named(samples, method, name, value):
    with pytest.raises(hw.InputError, match=name):
        method(**{name: value}).fit(samples[0])
