import cvxpy as cp
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.neighbors import NearestNeighbors

import hullwatch as hw


def mixtures(rng, n=400, k=3, d=6, noise=0.0):
    corners = 5 * np.eye(k, d) + 10
    inner = rng.dirichlet(np.ones(k), n - k) @ corners
    return np.vstack([corners, inner]) + noise * rng.normal(size=(n, d))


def least_loss(X, shape, rebuild):
    weights = cp.Variable(shape, nonneg=True)
    loss = cp.sum_squares(X - rebuild(weights))
    return cp.Problem(cp.Minimize(loss), [cp.sum(weights, axis=1) == 1]).solve(solver="CLARABEL")


def test_one_archetype_is_the_mean(rng):
    X = rng.lognormal(size=(200, 4))
    np.testing.assert_allclose(hw.Archetypes(1).fit(X).archetypes_, [X.mean(axis=0)])


def test_a_filled_triangle_gives_its_corners(rng):
    X = mixtures(rng, d=2)
    found = hw.Archetypes(3).fit(X).archetypes_
    assert np.abs(found[:, None] - X[:3]).max(axis=2).min(axis=0).max() < 0.01


@pytest.mark.parametrize("kind", ["plain", "repeated rows", "collinear columns", "wide"])
def test_neither_convex_half_can_be_improved(kind, rng):
    X = rng.normal(size=(12, 30) if kind == "wide" else (30, 4))
    X = np.tile(X[:10], (3, 1)) if kind == "repeated rows" else X
    X = np.hstack([X, 2 * X]) if kind == "collinear columns" else X
    model = hw.Archetypes(3, scale=False, tol=1e-11).fit(X)
    A, Z = model.weights(X), model.archetypes_
    np.testing.assert_allclose(model.mixing_ @ X[model.support_], Z)
    assert model.converged_
    assert model.duality_gap_ < 1e-4 * model.objective_
    assert model.objective_ == pytest.approx(least_loss(X, A.shape, lambda A: A @ Z), rel=1e-6)
    assert model.objective_ == pytest.approx(least_loss(X, A.T.shape, lambda B: A @ B @ X), 1e-6)


def test_stopping_short_warns_and_the_gap_bounds_what_is_left(rng):
    X = rng.normal(size=(40, 5))
    with pytest.warns(ConvergenceWarning):
        model = hw.Archetypes(4, scale=False, max_iter=1).fit(X)
    A = model.weights(X)
    left = model.objective_ - least_loss(X, A.T.shape, lambda B: A @ B @ X)
    assert not model.converged_
    assert 0 < left <= model.duality_gap_


@pytest.mark.parametrize("k", [3, 4, 5])
def test_the_elbow_counts_the_pure_types(k, rng):
    X = mixtures(rng, k=k, d=12, noise=0.05)
    assert hw.Archetypes(scale=False).fit(X).n_components_ == k


def test_the_score_is_the_distance_from_the_hull_and_graded_inside():
    triangle = np.repeat([[0.0, 0], [4, 0], [0, 4]], 10, axis=0)
    model = hw.Archetypes(3, scale=False).fit(triangle)
    scores = model.anomaly_score([[1.3, 1.3], [0.1, 0.1], [2, -1], [4, 4]])
    assert 0 < scores[0] < scores[1] < 0.01
    np.testing.assert_allclose(scores[2:], [1, 8**0.5], rtol=1e-5)


def test_neighbours_among_the_weights_find_a_rare_mixture(rng, tmp_path):
    X = np.eye(3)[rng.integers(3, size=300)] + rng.normal(0, 0.03, (300, 3))
    new = np.array([[0.0, 1, 0], [1 / 3, 1 / 3, 1 / 3]])
    hw.Archetypes(3, method="neighbors").fit(X).save(tmp_path / "model.hw")
    model = hw.load(tmp_path / "model.hw")
    distances = NearestNeighbors().fit(model.weights(X)).kneighbors(model.weights(new))[0]
    np.testing.assert_allclose(model.anomaly_score(new), distances.mean(axis=1), atol=1e-9)
    assert model.is_anomaly(new).tolist() == [False, True]
    assert not hw.Archetypes(3).fit(X).is_anomaly(new)[1]


def test_neighbours_keep_the_false_alarm_rate(rng):
    model = hw.Archetypes(method="neighbors", false_alarm_rate=0.05)
    draws = rng.normal(size=(4, 2, 1000, 5))
    assert 0.035 < np.mean([model.fit(train).is_anomaly(new) for train, new in draws]) < 0.065


@pytest.mark.parametrize("name", ["Archetypes", "Archetypoids"])
def test_in_a_scan_outliers_do_not_become_archetypes(name, rng):
    X = mixtures(rng, noise=0.1)
    X[100:110, 5] += 12
    found = hw.scan(X, name, n_components=4, scale=False)
    assert set(np.argsort(found.scores)[-10:]) == set(range(100, 110))


@pytest.mark.parametrize(
    "bad",
    [
        {"n_components": 0},
        {"n_components": 41},
        {"method": "hull"},
        {"n_neighbors": 0},
        {"n_init": 0},
        {"max_iter": 0},
        {"tol": -1},
    ],
)
def test_bad_parameters_are_named(bad, rng):
    with pytest.raises(hw.InputError, match=next(iter(bad))):
        hw.Archetypes(**bad).fit(rng.normal(size=(40, 3)))
