import numpy as np
import sklearn.mixture
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from hullwatch.numerics.gaussian import Gaussian
from hullwatch.numerics.mixture import Mixture


def two_clusters(rng, n, missing=0.0):
    X = rng.normal(size=(n, 3)) @ [[1, 0.8, 0], [0, 0.6, 0.5], [0, 0, 1]]
    X += 3 * rng.integers(2, size=(n, 1))
    return np.where(rng.random(X.shape) < missing, np.nan, X)


def test_holes_get_their_conditional_mean():
    gaussian = Gaussian(np.array([1.0, 2.0]), np.array([[4.0, 1.0], [1.0, 1.0]]))
    rows = np.array([[3, np.nan], [np.nan, 3], [np.nan, np.nan], [7, 7]])
    np.testing.assert_allclose(gaussian.complete(rows), [[3, 2.5], [2, 3], [1, 2], [7, 7]])


def test_em_on_complete_rows_is_scikit_learns(rng):
    X = two_clusters(rng, 5000)
    start = Mixture.from_clusters(X, 3, 1e-6, rng)
    ours, _ = start.improve(X, 1e-6, max_iter=200, tol=1e-4)
    theirs = sklearn.mixture.GaussianMixture(
        3,
        tol=1e-4,
        max_iter=200,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances),
    ).fit(X)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-8)
    np.testing.assert_allclose(ours.covariances, theirs.covariances_, atol=1e-8)
    np.testing.assert_allclose(ours.log_density(X), theirs.score_samples(X), atol=1e-8)


def test_incomplete_rows_get_their_marginal_density(rng):
    mixture = Mixture.from_clusters(two_clusters(rng, 300), 2, 1e-6, rng)
    X = two_clusters(rng, 40, missing=0.4)
    for row, found in zip(X, mixture.log_density(X), strict=True):
        seen, parts = ~np.isnan(row), zip(mixture.means, mixture.covariances, strict=True)
        logs = [
            multivariate_normal(m[seen], c[seen][:, seen]).logpdf(row[seen])
            for m, c in parts
            if seen.any()
        ]
        expected = logsumexp(logs, b=mixture.weights) if logs else 0
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_em_on_incomplete_rows_never_loses_likelihood(rng):
    X = two_clusters(rng, 600, missing=0.3)
    _, history = Mixture.from_clusters(np.nan_to_num(X), 2, 0, rng).improve(X, 0, 40, tol=0)
    assert (np.diff(history) > -1e-12).all()


def test_em_reaches_the_closed_form_when_one_column_has_holes(rng):
    """Anderson's estimate: regress the incomplete column on the complete one."""
    X = two_clusters(rng, 400)[:, :2]
    X[X[:, 0] > 2.5, 1] = np.nan
    whole = X[~np.isnan(X[:, 1])]
    slope, intercept = np.polyfit(*whole.T, 1)
    noise = np.var(whole[:, 1] - slope * whole[:, 0])
    fit, _ = Mixture(np.ones(1), np.zeros((1, 2)), np.eye(2)[None]).improve(X, 0, 2000, 1e-15)
    np.testing.assert_allclose(fit.means[0, 1], intercept + slope * X[:, 0].mean(), rtol=1e-5)
    np.testing.assert_allclose(
        fit.covariances[0, 1, 1], noise + slope**2 * X[:, 0].var(), rtol=1e-5
    )
