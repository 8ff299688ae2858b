import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import pairwise_kernels

from hullwatch.numerics.gaussian_sums import gaussian_sums
from hullwatch.numerics.kernel_space import KernelSpace


@pytest.mark.parametrize(
    ("kind", "metric"), [("gaussian", "rbf"), ("linear", "linear"), ("polynomial", "poly")]
)
def test_kernels_match_scikit_learn(rng, kind, metric):
    X, Y, weights = rng.normal(size=(700, 4)), rng.normal(size=(300, 4)), rng.normal(size=300)
    options = {"gamma": 0.3, "degree": 3, "coef0": 0.5}
    space = KernelSpace(kind, np.zeros(4), **options)
    K = pairwise_kernels(X, Y, metric, filter_params=True, **options)
    np.testing.assert_allclose(space.matrix(X, Y), K, atol=1e-10)
    np.testing.assert_allclose(space.sums(X, Y, weights), K @ weights, atol=1e-9)
    np.testing.assert_allclose(space.diagonal(X), space.matrix(X, X).diagonal())


@pytest.mark.parametrize("gamma", [0.01, 1.0, 300.0])
@pytest.mark.parametrize(("n", "d"), [(1, 1), (256, 3), (700, 40)])
def test_fast_sums_match_a_naive_twin(rng, n, d, gamma):
    points, weights = rng.normal(size=(n, d)), rng.normal(size=n)
    queries = points[rng.integers(n, size=333)] + 0.05 * rng.normal(size=(333, d))
    K = np.exp(-gamma * cdist(queries, points, "sqeuclidean"))
    error = np.abs(gaussian_sums(queries, points, weights, gamma) - K @ weights)
    assert (error <= 3e-5 * (K @ np.abs(weights)) + 1e-17).all()


def test_a_fast_sum_does_not_depend_on_the_batch(rng):
    points, weights, queries = rng.normal(size=(600, 5)), rng.random(600), rng.normal(size=(70, 5))
    alone = [gaussian_sums(query[None], points, weights, 3.0)[0] for query in queries]
    np.testing.assert_allclose(alone, gaussian_sums(queries, points, weights, 3.0), rtol=1e-6)


@pytest.mark.parametrize("exact", [True, False])
@pytest.mark.parametrize("far", [1e3, 1e9, 1e100])
def test_wild_points_keep_their_own_kernel_values(rng, exact, far):
    space, X = KernelSpace("gaussian", np.zeros(3), exact=exact), rng.normal(size=(50, 3))
    X[:2, 0] = far
    X = space.place(X)
    expected = np.exp(-cdist(X, X, "sqeuclidean")).sum(axis=1)
    np.testing.assert_allclose(space.sums(X, X, np.ones(50)), expected, rtol=1e-5)
