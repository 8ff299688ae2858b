import numpy as np
import pytest
import sklearn.ensemble
from scipy.spatial.distance import cdist
from scipy.stats import spearmanr
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors

import hullwatch as hw

POINTS = np.array([1, 1, 2, 2, 2, 4, 6, 9, 10])[:, None]


@pytest.fixture
def X(rng):
    return rng.normal(size=(1200, 3)) * rng.choice([0.3, 1, 2], size=(1200, 1))


def test_knn_worked_example():
    model = hw.KNN(n_neighbors=2, scale=False).fit(POINTS)
    assert model.training_scores_.tolist() == [1, 1, 0, 0, 0, 2, 3, 3, 4]
    assert model.top(3).tolist() == [8, 6, 7]


@pytest.mark.parametrize(("method", "reduce"), [("kth", np.max), ("mean", np.mean)])
def test_knn_is_scikit_learns(X, method, reduce):
    Z = (X - X[:1000].mean(axis=0)) / X[:1000].std(axis=0)
    distances, _ = NearestNeighbors(n_neighbors=5).fit(Z[:1000]).kneighbors(Z[1000:])
    scores = hw.KNN(method=method).fit(X[:1000]).anomaly_score(X[1000:])
    np.testing.assert_allclose(scores, reduce(distances, axis=1))


def test_distance_outlier_worked_example():
    model = hw.DistanceOutlier(radius=2.5, fraction=7 / 9, scale=False).fit(POINTS)
    assert model.n_farther_.tolist() == [4, 4, 3, 3, 3, 4, 7, 7, 7]
    assert POINTS[model.outliers_].ravel().tolist() == [6, 9, 10]


def test_kollios_is_db_with_the_matching_fraction(X):
    kollios = hw.DistanceOutlier(radius=1, max_neighbors=6, scale=False).fit(X)
    db = hw.DistanceOutlier(radius=1, fraction=1 - 6 / len(X), scale=False).fit(X)
    assert np.array_equal(kollios.outliers_, (cdist(X, X) <= 1).sum(axis=1) <= 6)
    assert np.array_equal(kollios.outliers_, db.outliers_)


def test_db_generalises_the_three_sigma_rule():
    """DB(0.9988, 0.13 sigma) flags a normal sample from about three sigma."""
    from scipy.special import ndtri

    z = ndtri((np.arange(40_000) + 0.5) / 40_000)
    model = hw.DistanceOutlier(radius=0.13, fraction=0.9988, scale=False)
    model.fit_scores(z[:, None])
    assert np.abs(z[model.outliers_]).min() == pytest.approx(2.994, abs=0.02)


def test_lof_is_scikit_learns(X):
    ours, theirs = hw.LOF(scale=False).fit(X[:1000]), LocalOutlierFactor(novelty=True).fit(X[:1000])
    np.testing.assert_allclose(ours.training_scores_, -theirs.negative_outlier_factor_)
    np.testing.assert_allclose(ours.score_samples(X[1000:]), theirs.score_samples(X[1000:]))


def test_lof_stays_moderate_beside_a_pile_of_duplicates(X):
    X[:50] = 0
    assert hw.LOF().fit(X).training_scores_.max() < 20


def test_forest_agrees_with_scikit_learns(X):
    ours = hw.IsolationForest(n_estimators=400).fit(X).score_samples(X)
    theirs = (
        sklearn.ensemble.IsolationForest(n_estimators=400, random_state=0).fit(X).score_samples(X)
    )
    assert spearmanr(ours, theirs).statistic > 0.99
    assert np.abs(ours - theirs).mean() < 0.015


def test_extended_forest_has_no_preferred_axes(rng):
    X, angles = rng.normal(size=(2000, 2)), np.linspace(0, 2 * np.pi, 64)
    circle = 5 * np.column_stack([np.cos(angles), np.sin(angles)])
    plain, extended = (
        hw.IsolationForest(extended=e).fit(X).anomaly_score(circle) for e in (False, True)
    )
    assert extended.std() < 0.6 * plain.std()
