from collections import Counter
from math import log

import numpy as np
import pytest
import sklearn.covariance
import sklearn.decomposition
from sklearn.neighbors import KernelDensity

import hullwatch as hw

AGES = np.array([1, 25, 27, 30, 32, 35, 40, 41, 1000])[:, None]
POINTS = np.array([1, 1, 2, 2, 2, 4, 6, 9, 10])[:, None]


@pytest.fixture
def X(rng):
    return rng.normal(size=(1500, 4)) @ rng.normal(size=(4, 4)) * [1, 10, 0.1, 1] + [0, 50, 3, -7]


@pytest.mark.parametrize(("bins", "flagged"), [(10, [1000]), (50, [1, 41, 1000])])
def test_histogram_worked_example(bins, flagged):
    counts = hw.Histogram(bins=bins, range=(0, 1000)).fit(AGES).counts(AGES)
    assert AGES[counts < 3].tolist() == flagged


def test_histogram_counts_are_numpys(X):
    counts, edges = np.histogramdd(X, bins=5)
    at = tuple(np.digitize(x, cuts[1:-1]) for x, cuts in zip(X.T, edges, strict=True))
    assert np.array_equal(hw.Histogram(bins=5, joint=True).fit(X).counts(X).ravel(), counts[at])
    by_column = hw.Histogram(bins=5).fit(X).counts(X)
    assert np.array_equal(by_column[:, 0], counts.sum(axis=(1, 2, 3))[at[0]])


def test_kde_worked_example():
    scores = hw.KDE(bandwidth=1, scale=False).fit(POINTS).anomaly_score([[2], [4], [6], [10]])
    np.testing.assert_allclose(np.exp(-scores), [0.192766, 0.069308, 0.050878, 0.071227], atol=1e-6)


@pytest.mark.parametrize("kernel", ["gaussian", "exponential", "epanechnikov", "linear", "tophat"])
def test_kde_is_scikit_learns(rng, kernel):
    X, new = rng.normal(size=(1500, 3)), 0.6 * rng.normal(size=(50, 3))
    ours = hw.KDE(bandwidth=0.9, kernel=kernel, scale=False).fit(X)
    theirs = KernelDensity(bandwidth=0.9, kernel=kernel)
    np.testing.assert_allclose(ours.score_samples(new), theirs.fit(X).score_samples(new), rtol=1e-5)
    left_out = theirs.fit(X[1:]).score_samples(X[:1])
    np.testing.assert_allclose(-ours.training_scores_[0], left_out, rtol=1e-5)


def test_kde_is_graded_beyond_a_compact_kernel(rng):
    model = hw.KDE(kernel="tophat").fit(rng.normal(size=(300, 1)))
    assert (np.diff(model.anomaly_score([[0], [6], [60], [600]])) > 0).all()


def test_empirical_mahalanobis_is_scikit_learns(X):
    ours, theirs = hw.Mahalanobis().fit(X), sklearn.covariance.EmpiricalCovariance().fit(X)
    np.testing.assert_allclose(ours.anomaly_score(X), theirs.mahalanobis(X))
    np.testing.assert_allclose(ours.location_, theirs.location_)
    np.testing.assert_allclose(ours.covariance_, theirs.covariance_)
    np.testing.assert_allclose(ours.training_scores_[0], theirs.fit(X[1:]).mahalanobis(X[:1]))


def test_zscore_ignores_correlations(X):
    expected = np.square((X - X.mean(axis=0)) / X.std(axis=0)).sum(axis=1)
    np.testing.assert_allclose(hw.Mahalanobis(method="zscore").fit(X).anomaly_score(X), expected)


def test_robust_mahalanobis_sees_through_a_cluster_of_outliers(X):
    clean = X[450:].copy()
    X[:450] += [8, 100, 1, 12]
    ours, theirs = (
        hw.Mahalanobis(method="robust").fit(X),
        sklearn.covariance.MinCovDet(random_state=0).fit(X),
    )
    assert (np.abs(ours.location_ - theirs.location_) < 0.05 * clean.std(axis=0)).all()
    np.testing.assert_allclose(np.diag(ours.covariance_), clean.var(axis=0), rtol=0.15)
    assert ours.training_scores_[:450].min() > ours.training_scores_[450:].max()


@pytest.mark.parametrize("rows", [1500, 3])
def test_pca_residual_is_scikit_learns(X, rows):
    theirs = sklearn.decomposition.PCA(1).fit(X[:rows])
    expected = np.square(X - theirs.inverse_transform(theirs.transform(X))).sum(axis=1)
    ours = hw.PCA(n_components=1, scale=False).fit(X[:rows])
    np.testing.assert_allclose(ours.anomaly_score(X[:rows]), expected[:rows], atol=1e-8)


@pytest.mark.parametrize("criterion", ["bic", "aic"])
def test_mixture_finds_its_components_in_incomplete_rows(rng, criterion):
    centres = np.array([[0, 100], [8, 100], [16, 180]])
    X = centres[rng.integers(3, size=1500)] + rng.normal(size=(1500, 2)) * [1, 10]
    X[rng.random(X.shape) < 0.15] = np.nan
    model = hw.GaussianMixture(criterion=criterion).fit(X)
    assert model.n_components_ == 3
    assert model.converged_
    order = np.argsort(model.means_[:, 0])
    assert (np.abs(model.means_[order] - centres) < [0.3, 3]).all()
    np.testing.assert_allclose(model.covariances_[:, 1, 1], 100, rtol=0.25)


def test_woodward_sain_test_holds_its_level(rng):
    X = rng.normal(size=(400, 2)) + 6 * rng.integers(2, size=(400, 1))
    X[::5, 0] = np.nan
    model = hw.GaussianMixture(n_components=2).fit(X[:200])
    p = model.outlier_test(X[:200], np.vstack([X[200:], [[0, 6], [np.nan, 14]]]), n_resamples=99)
    assert 0.03 < np.mean(p[:200] <= 0.1) < 0.2
    assert 0.4 < p[:200].mean() < 0.6
    assert p[200:].max() <= 0.02


def test_bayesian_network_recovers_a_chain_and_its_probabilities(rng):
    chain = (rng.random((3000, 4)) < [0.5, 0.1, 0.1, 0.1]).cumsum(axis=1) % 2
    rows = np.array(["off", "on"])[chain[:, [0, 2, 1, 3]]]
    model = hw.BayesianNetwork(alpha=1e-9).fit(rows)
    assert model.parents_.tolist() == [-1, 2, 0, 1]
    row, expected = rows[0], -log(np.mean(rows[:, 0] == rows[0, 0]))
    for child, parent in [(1, 2), (2, 0), (3, 1)]:
        counts = Counter(rows[rows[:, parent] == row[parent], child])
        expected -= log(counts[row[child]] / counts.total())
    assert model.anomaly_score(rows[:1])[0] == pytest.approx(expected, abs=1e-3)
