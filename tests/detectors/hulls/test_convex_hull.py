import cvxpy as cp
import numpy as np
import pytest
from scipy import spatial
from sklearn.exceptions import ConvergenceWarning

import hullwatch as hw

TABLES = {
    "line": lambda rng: rng.normal(size=(20, 1)),
    "gaussian": lambda rng: rng.normal(size=(60, 3)),
    "skewed": lambda rng: rng.lognormal(size=(80, 8)),
    "many columns": lambda rng: rng.normal(size=(150, 30)),
    "binary": lambda rng: rng.integers(2, size=(200, 9)).astype(float),
    "repeated": lambda rng: np.tile(rng.integers(3, size=(25, 4)), (4, 1)).astype(float),
    "collinear": lambda rng: np.outer(rng.normal(size=30), [1, -2, 0.3]) + 5,
    "flat": lambda rng: rng.normal(size=(50, 7)) @ rng.normal(size=(7, 12)),
    "wide": lambda rng: rng.normal(size=(10, 40)),
}


def linear_program(X, row):
    beta, centre = cp.Variable(len(X), nonneg=True), X.mean(axis=0)
    reaches = [(X - centre).T @ beta == row - centre]
    return cp.Problem(cp.Minimize(cp.sum(beta)), reaches).solve(cp.HIGHS)


@pytest.mark.parametrize("kind", TABLES)
def test_scores_are_the_optimum_of_the_linear_program(kind, rng):
    X = TABLES[kind](rng)
    in_span = X.mean(axis=0) + rng.normal(0, 0.2, (5, len(X))) @ (X - X.mean(axis=0))
    new = np.vstack([in_span, X[:2], (X[2] + X[3]) / 2])
    model = hw.ConvexHull().fit(X)
    expected = [linear_program(X, row) for row in new]
    np.testing.assert_allclose(model.anomaly_score(new), expected, rtol=1e-6)
    assert model.converged_
    assert model.kkt_residual_ < 1e-7


@pytest.mark.parametrize("kind", sorted(TABLES.keys() - {"wide"}))
def test_training_scores_leave_each_row_out(kind, rng):
    X = TABLES[kind](rng)
    scores = hw.ConvexHull().fit(X).training_scores_
    rows = np.argsort(scores)[[0, len(X) // 2, -2, -1]]
    expected = [linear_program(np.delete(X, i, axis=0), X[i]) for i in rows]
    np.testing.assert_allclose(scores[rows], expected, rtol=1e-6)


def test_membership_is_that_of_the_scaled_vertices(rng):
    X, new = rng.exponential(size=(100, 3)), rng.normal(1, 1.5, size=(2000, 3))
    for expansion in (0.6, 1, 1.7):
        scaled = X.mean(axis=0) + expansion * (X - X.mean(axis=0))
        outside = spatial.Delaunay(scaled).find_simplex(new) < 0
        assert np.array_equal(hw.ConvexHull(expansion=expansion).fit(X).is_anomaly(new), outside)


def test_rows_off_a_flat_hull_are_ranked_by_their_distance(rng):
    X = TABLES["collinear"](rng)
    model, new = hw.ConvexHull().fit(X), X[0] + np.outer([0.01, 0.1, 1], [2, 1, 0])
    assert model.is_anomaly(new).all()
    np.testing.assert_allclose(np.diff(np.log10(model.anomaly_score(new))), 1, rtol=1e-6)


def test_a_row_with_a_dimension_to_itself_scores_its_distance_from_the_others(rng):
    X = TABLES["wide"](rng)
    Z = X / X.std(axis=0)
    distances = [
        np.linalg.lstsq((rest[1:] - rest[0]).T, Z[i] - rest[0])[1][0] ** 0.5
        for i in range(len(Z))
        for rest in [np.delete(Z, i, axis=0)]
    ]
    np.testing.assert_allclose(hw.ConvexHull().fit(X).training_scores_, np.multiply(distances, 1e6))


def test_stopping_short_is_reported(rng):
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        model = hw.ConvexHull(max_iter=9).fit(TABLES["skewed"](rng))
    assert not model.converged_
    assert model.n_iter_ == 9


def test_a_table_too_large_is_refused(rng):
    with pytest.raises(hw.InputError, match=r"at most 10,000 rows in 20 dimensions.*APE"):
        hw.ConvexHull().fit(rng.normal(size=(10_001, 20)))
