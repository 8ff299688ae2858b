import cvxpy as cp
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel
from sklearn.svm import OneClassSVM

import hullwatch as hw


def coefficients(model, n):
    return np.bincount(model.support_, model.dual_coef_.ravel(), n)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n", [200, 4000])
def test_the_gaussian_kernel_gives_the_one_class_svm(rng, n, weighted):
    X, new = rng.normal(size=(n, 5)), 1.5 * rng.normal(size=(300, 5))
    weights = rng.uniform(0.5, 2, n) if weighted else np.ones(n)
    ours = hw.SVDD(0.1, 0.3, scale=False).fit(X, sample_weight=weights)
    peer = OneClassSVM(nu=0.1, gamma=0.3, tol=1e-7).fit(X, sample_weight=weights)
    total = 0.1 * weights.sum()
    np.testing.assert_allclose(coefficients(ours, n) * total, coefficients(peer, n), atol=5e-3)
    expected = -2 * peer.decision_function(new) / total
    np.testing.assert_allclose(ours.anomaly_score(new), expected, atol=1e-6)


def test_free_vectors_of_the_linear_kernel_lie_at_the_radius(rng):
    X = rng.normal(size=(300, 4)) + 1e4
    model = hw.SVDD(nu=0.025, kernel="linear", scale=False).fit(X)
    distances = np.linalg.norm(X - model.dual_coef_ @ X[model.support_], axis=1)
    free = model.support_[model.dual_coef_ < 1 / 7.5 - 1e-9]
    assert len(free) == model.n_free_ > 0
    np.testing.assert_allclose(distances[free], model.radius_, rtol=1e-9)
    np.testing.assert_allclose(model.anomaly_score(X), distances**2 - model.radius_**2, atol=1e-8)
    assert not model.anomaly_score(X[free]).any()


def test_with_no_free_vector_the_radius_is_midway():
    model = hw.SVDD(nu=0.5, kernel="linear", scale=False).fit([[-3], [-1], [1], [3]])
    assert model.squared_radius_ == pytest.approx((1 + 9) / 2)


@pytest.mark.parametrize("kernel", ["gaussian", "linear", "polynomial"])
@pytest.mark.parametrize("nu", [0.03, 0.4, 1])
def test_nu_bounds_the_shares_outside_and_in_support(rng, kernel, nu):
    X = rng.lognormal(size=(400, 3))
    model = hw.SVDD(nu, kernel=kernel).fit(X)
    assert (model.anomaly_score(X) > 0).mean() <= nu <= len(model.support_) / 400
    assert model.dual_coef_.sum() == pytest.approx(1)


def test_a_weight_is_worth_so_many_copies(rng):
    X, counts = rng.normal(size=(80, 2)), rng.integers(4, size=80)
    weighted = hw.SVDD(0.2, 0.5, scale=False).fit(X, sample_weight=counts)
    repeated = hw.SVDD(0.2, 0.5, scale=False).fit(X.repeat(counts, axis=0))
    merged = np.bincount(np.arange(80).repeat(counts), coefficients(repeated, counts.sum()), 80)
    np.testing.assert_allclose(coefficients(weighted, 80), merged, atol=1e-6)


def test_known_anomalies_give_the_optimum_of_the_primal(rng):
    X, y = rng.normal(size=(60, 2)), np.arange(60) % 15 == 3
    model = hw.SVDD(0.2, kernel="linear", anomaly_cost=2, scale=False).fit(X, y)
    t, centre = cp.Variable(), cp.Variable(2)
    excess = (X**2).sum(axis=1) - 2 * X @ centre - t
    slack = cp.sum(cp.pos(excess[~y])) + 2 * cp.sum(cp.pos(-excess[y]))
    best = cp.Problem(cp.Minimize(t + cp.sum_squares(centre) + slack / (0.2 * 56))).solve()
    assert model.objective_ == pytest.approx(best, rel=1e-5)
    np.testing.assert_allclose(model.dual_coef_ @ X[model.support_], centre.value, atol=1e-4)
    assert np.array_equal(model.dual_coef_ < 0, y[model.support_])


def test_known_anomalies_are_pushed_out_of_the_ball(rng):
    X = rng.uniform(-1, 1, size=(500, 2))
    y = np.linalg.norm(X, axis=1) < 0.2
    assert (hw.SVDD().fit(X[~y]).anomaly_score(X[y]) < 0).all()
    scores = hw.SVDD().fit(X, y).anomaly_score(X)
    assert (scores[y] >= 0).all()
    assert (scores[~y] > 0).mean() < 0.2


@pytest.mark.parametrize(("d", "gamma"), [(2, 0.5), (8, 0.3)])
def test_training_scores_are_close_to_leaving_each_row_out(rng, d, gamma):
    X = rng.normal(size=(150, d))
    model = hw.SVDD(0.2, gamma, scale=False).fit(X)
    rows, exact = model.support_[:30], []
    for row in rows:
        peer = OneClassSVM(nu=0.2, gamma=gamma, tol=1e-6).fit(np.delete(X, row, axis=0))
        exact.append(-2 * peer.decision_function(X[[row]])[0] / (0.2 * 149))
    error = np.abs(model.training_scores_[rows] - exact).mean()
    assert error < 0.5 * np.abs(model.anomaly_score(X[rows]) - exact).mean()


@pytest.mark.parametrize("gamma", [0.02, 4.0])
@pytest.mark.parametrize("n", [100, 2000])
def test_false_alarms_stay_in_band_at_any_bandwidth(n, gamma):
    shares = []
    for rng in map(np.random.default_rng, range(8 if n == 100 else 1)):
        model = hw.SVDD(gamma=gamma, false_alarm_rate=0.05).fit(rng.normal(size=(n, 5)))
        shares.append(model.is_anomaly(rng.normal(size=(3000, 5))).mean())
    assert 0.03 < np.mean(shares) < 0.07


def test_scan_finds_outliers_that_are_too_near_for_the_range_guard(rng):
    X = rng.normal(size=(1000, 4))
    X[:4] = 9 * np.eye(4)
    assert np.flatnonzero(hw.scan(X, hw.SVDD()).anomalies).tolist() == [0, 1, 2, 3]


def test_automatic_bandwidth_ignores_units_and_wild_rows(rng):
    X = rng.normal(size=(500, 3))
    gamma = hw.SVDD(scale=False).fit(X).gamma_
    assert hw.SVDD(scale=False).fit(1000 * X).gamma_ == pytest.approx(gamma / 1e6)
    X[7] = 1e9
    assert hw.SVDD(scale=False).fit(X).gamma_ == pytest.approx(gamma, rel=0.3)


@pytest.mark.parametrize("method", ["SVDD", "PrunedSVDD"])
@pytest.mark.parametrize("n", [40, 200])
def test_a_precomputed_kernel_equals_the_named_one(rng, method, n):
    X, new, y = rng.normal(size=(n, 3)), rng.normal(size=(20, 3)), np.arange(n) % 20 == 1
    named = getattr(hw, method)(gamma=0.4, scale=False, tol=1e-9).fit(X, y)
    given = getattr(hw, method)(kernel="precomputed", tol=1e-9).fit(rbf_kernel(X, gamma=0.4), y)
    assert given.n_features_in_ == n
    assert np.array_equal(given.support_, named.support_)
    scores = given.anomaly_score(rbf_kernel(new, X, gamma=0.4))
    np.testing.assert_allclose(scores, named.anomaly_score(new), atol=1e-7)
    assert given.threshold_ == pytest.approx(named.threshold_, rel=0.3)


def test_a_varying_diagonal_comes_as_a_last_column(rng, tmp_path):
    X, new = rng.normal(size=(60, 3)), rng.normal(size=(20, 3))
    named = hw.SVDD(gamma="scale", kernel="poly", scale=False).fit(X)
    K = polynomial_kernel(np.vstack([X, new]), gamma=1 / (3 * X.var()))
    hw.SVDD(kernel="precomputed").fit(K[:60, :60]).save(tmp_path / "model.hw")
    given = hw.load(tmp_path / "model.hw")
    scores = given.anomaly_score(np.column_stack([K[60:, :60], K.diagonal()[60:]]))
    np.testing.assert_allclose(scores, named.anomaly_score(new), atol=1e-4)
    with pytest.raises(hw.InputError, match=r"a last one for k\(z, z\)"):
        given.anomaly_score(K[60:, :60])


@pytest.mark.parametrize(
    ("K", "cause"),
    [(np.ones((5, 4)), "square"), (np.tri(5), "symmetric"), (np.full((5, 5), np.nan), "finite")],
)
def test_bad_kernel_matrices_are_refused(K, cause):
    with pytest.raises(hw.InputError, match=cause):
        hw.SVDD(kernel="precomputed").fit(K)


@pytest.mark.parametrize("kernel", ["gaussian", "linear", "polynomial"])
def test_every_kernel_survives_wild_cells(rng, kernel):
    X = rng.normal(size=(2000, 3))
    assert hw.SVDD(kernel=kernel).fit(X).is_anomaly([[0, 1e300, 0]]).all()
    X[5, 1] = 1e300
    model = hw.SVDD(kernel=kernel).fit(X)
    assert model.converged_
    assert model.training_scores_.argmax() == 5


def test_stopping_short_is_reported(rng):
    with pytest.warns(ConvergenceWarning, match="after 3 steps"):
        model = hw.SVDD(max_iter=3).fit(rng.normal(size=(2000, 3)))
    assert not model.converged_
    assert model.duality_gap_ > 1e-5


@pytest.mark.parametrize(
    "bad",
    [
        {"nu": 0},
        {"nu": 1.5},
        {"gamma": -1},
        {"gamma": "wide"},
        {"kernel": "sigmoid"},
        {"degree": 0, "kernel": "poly"},
        {"coef0": -1, "kernel": "poly"},
        {"anomaly_cost": 0},
        {"tol": 0},
        {"max_iter": 0},
    ],
)
def test_bad_parameters_are_named(rng, bad):
    with pytest.raises(hw.InputError, match=f"^{next(iter(bad))} must"):
        hw.SVDD(**bad).fit(rng.normal(size=(30, 2)))


def test_too_many_rows_are_refused(rng):
    with pytest.raises(hw.InputError, match=r"up to 1,000,000 rows.*IsolationForest"):
        hw.SVDD(nu=1).fit(rng.normal(size=(1_000_001, 1)))


def test_a_precomputed_kernel_can_be_scanned_and_explained(rng):
    X = rng.normal(size=(200, 3))
    X[9] = 12
    found = hw.scan(rbf_kernel(X, gamma=0.1), hw.SVDD(kernel="precomputed"))
    assert found.scores.argmax() == 9
    assert found.explain([9]) == ["its mean kernel value with the training rows is 0.005"]
