import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

import hullwatch as hw


@pytest.mark.parametrize(("eps", "min_samples"), [(0.2, 2), (0.3, 5), (0.5, 20)])
def test_cores_noise_and_scores_agree_with_scikit_learn(rng, eps, min_samples):
    X, new = rng.normal(size=(2, 400, 2))
    ours, theirs = hw.DBSCAN(eps, min_samples, scale=False), DBSCAN(eps, min_samples=min_samples)
    assert np.array_equal(ours.fit(X).core_sample_indices_, theirs.fit(X).core_sample_indices_)
    assert np.array_equal(ours.noise_, theirs.labels_ == -1)
    expected = cdist(new, theirs.components_).min(axis=1) / eps
    np.testing.assert_allclose(ours.anomaly_score(new), expected)


def test_training_scores_are_those_of_refits_without_the_row(rng):
    X = rng.normal(size=(100, 2))
    cores = (DBSCAN(0.4).fit(np.delete(X, i, axis=0)).components_ for i in range(100))
    expected = [cdist(row[None], each).min() / 0.4 for row, each in zip(X, cores, strict=True)]
    np.testing.assert_allclose(hw.DBSCAN(0.4, scale=False).fit(X).training_scores_, expected)


@pytest.mark.parametrize(("contaminated", "share"), [(False, 0.95), (True, 0.5)])
def test_the_automatic_eps_makes_a_known_share_core(rng, contaminated, share):
    model = hw.DBSCAN(contaminated=contaminated).fit(rng.normal(size=(1000, 3)))
    assert len(model.core_sample_indices_) / 1000 == pytest.approx(share, abs=0.005)


def test_an_eps_that_leaves_no_core_is_refused(rng):
    with pytest.raises(hw.InputError, match="eps must be at least"):
        hw.DBSCAN(eps=1e-6).fit(rng.normal(size=(100, 2)))
