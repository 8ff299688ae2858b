import numpy as np
import pytest
from sklearn.cluster import KMeans

import hullwatch as hw


def blobs(rng, n=600):
    return rng.normal(size=(n, 2)) + 30 * np.eye(3, 2)[rng.integers(3, size=n)]


def test_scores_are_scikit_learns_distances(rng):
    X, new = blobs(rng), 1.2 * blobs(rng)
    expected = KMeans(3, n_init=5, random_state=0).fit(X).transform(new).min(axis=1)
    np.testing.assert_allclose(hw.KMeans(3, scale=False).fit(X).anomaly_score(new), expected)


def test_the_centres_are_a_fixed_point_of_lloyds_steps(rng):
    X = rng.normal(size=(500, 3))
    centres = hw.KMeans(tol=0, max_iter=500, scale=False).fit(X).centres_
    np.testing.assert_allclose(KMeans(8, init=centres).fit(X).cluster_centers_, centres)


def test_training_scores_are_those_of_refits_without_the_row(rng):
    X, model = blobs(rng, 150), hw.KMeans(3, scale=False)
    refits = [model.fit(np.delete(X, i, axis=0)).anomaly_score(X[[i]])[0] for i in range(5)]
    np.testing.assert_allclose(model.fit(X).training_scores_[:5], refits)


def test_a_clump_of_anomalies_gets_no_centre_in_a_scan(rng):
    X = blobs(rng)
    X[:6] = 200 + rng.normal(size=(6, 2))
    assert set(np.argsort(-hw.scan(X, "kmeans").scores)[:6]) == set(range(6))


def test_fewer_distinct_rows_than_clusters():
    assert len(hw.KMeans().fit([[0, 1], [5, 2]] * 20).centres_) == 2


def test_a_bad_count_is_refused(rng):
    with pytest.raises(hw.InputError, match="n_clusters"):
        hw.KMeans(0).fit(blobs(rng))
