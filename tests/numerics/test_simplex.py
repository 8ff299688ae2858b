import cvxpy as cp
import numpy as np
import pytest

from hullwatch.numerics.simplex import hull_residuals, hull_weights, minimise_on_simplex

VERTICES = {
    "few": lambda rng: rng.normal(size=(3, 6)),
    "more than a simplex has": lambda rng: rng.normal(size=(15, 3)),
    "one": lambda rng: rng.normal(size=(1, 4)),
    "repeated": lambda rng: np.repeat(rng.normal(size=(3, 4)), 3, axis=0),
    "collinear": lambda rng: rng.normal(size=(6, 1)) * rng.normal(size=4),
    "a grid": lambda rng: rng.integers(2, size=(12, 3)).astype(float),
    "all alike": lambda rng: np.ones((4, 3)),
}


@pytest.mark.parametrize("kind", VERTICES)
def test_distances_match_cvxpy(kind, rng):
    vertices = VERTICES[kind](rng)
    X = np.vstack([rng.normal(size=(20, vertices.shape[1])), vertices])
    A = cp.Variable((len(X), len(vertices)), nonneg=True)
    problem = cp.Problem(cp.Minimize(cp.sum_squares(X - A @ vertices)), [cp.sum(A, axis=1) == 1])
    problem.solve(solver="CLARABEL")
    weights = hull_weights(X, vertices)
    assert weights.min() >= 0
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    np.testing.assert_allclose(weights @ vertices, A.value @ vertices, atol=1e-3)
    assert np.square(hull_residuals(X, vertices)).sum() == pytest.approx(problem.value, rel=1e-6)


@pytest.mark.parametrize("kind", VERTICES)
def test_any_start_ends_where_no_vertex_is_downhill(kind, rng):
    for _ in range(20):
        vertices = VERTICES[kind](rng)
        X = rng.normal(size=(50, vertices.shape[1]))
        weights = rng.dirichlet(np.ones(len(vertices)), len(X))
        values = minimise_on_simplex(vertices @ vertices.T, X @ vertices.T, weights)
        nearest = weights @ vertices
        residuals = X - nearest
        assert ((residuals @ vertices.T).max(axis=1) <= (residuals * nearest).sum(1) + 1e-9).all()
        np.testing.assert_allclose(values + (X**2).sum(1), (residuals**2).sum(1), atol=1e-9)


@pytest.mark.parametrize("far", [1e9, 1e100])
def test_a_very_far_point_takes_the_vertex_on_its_side(far, rng):
    vertices = rng.normal(size=(6, 3))
    assert np.array_equal(hull_weights(far * np.eye(3), vertices), np.eye(6)[vertices.argmax(0)])
