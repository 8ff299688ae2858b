import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import OneClassSVM

import hullwatch as hw
from hullwatch.detectors.support_vectors.robust_svdd import outlyingness
from hullwatch.numerics.kernel_space import KernelSpace


def contaminated(rng):
    """Normal rows, after a tight group of 4% that plain SVDD takes for a second mode."""
    return np.vstack([5 + 0.3 * rng.normal(size=(20, 3)), rng.normal(size=(480, 3))])


def test_outlyingness_matches_the_formula(rng):
    X, pairs = rng.normal(size=(50, 3)), rng.permutation(50).reshape(2, 25)
    K = rbf_kernel(X, gamma=0.05)
    lines = [(K[i] - K[j]) / np.sqrt(K[i, i] + K[j, j] - 2 * K[i, j]) for i, j in pairs.T]
    lines.append(K.diagonal() - 2 * K.mean(axis=0) + K.mean())
    deviations = [np.abs(line - np.median(line)) for line in lines]
    expected = np.max([deviation / np.median(deviation) for deviation in deviations], axis=0)
    found = outlyingness(KernelSpace("gaussian", np.zeros(3), 0.05), X, X, pairs)
    np.testing.assert_allclose(found, expected, rtol=1e-7)


def test_robust_svdd_is_the_one_class_svm_with_its_weights(rng):
    X = contaminated(rng)
    model = hw.RobustSVDD(0.1, 0.3, scale=False).fit(X)
    peer = OneClassSVM(nu=0.1, gamma=0.3, tol=1e-7).fit(X, sample_weight=model.weights_)
    expected = -2 * peer.decision_function(X) / (0.1 * model.weights_.sum())
    np.testing.assert_allclose(model.anomaly_score(X), expected, atol=1e-6)
    assert model.weights_[:20].max() < 0.1
    assert (model.weights_ == 1).mean() == 0.5


def test_equal_weights_give_plain_svdd():
    X = np.eye(12)  # the corners of a simplex are all alike
    robust = hw.RobustSVDD(gamma=1.0, scale=False).fit(X)
    np.testing.assert_allclose(robust.weights_, 1)
    assert robust.objective_ == pytest.approx(hw.SVDD(gamma=1.0, scale=False).fit(X).objective_)


@pytest.mark.parametrize("kernel", ["gaussian", "linear"])
def test_pruned_svdd_is_svdd_of_the_rows_that_remain(rng, kernel):
    X, options = contaminated(rng), {"gamma": 0.05, "kernel": kernel, "scale": False, "tol": 1e-9}
    model = hw.PrunedSVDD(**options).fit(X)
    plain = hw.SVDD(**options).fit(X[~model.pruned_])
    assert 10 <= model.pruned_.sum() <= 50
    assert np.array_equal(model.support_, np.flatnonzero(~model.pruned_)[plain.support_])
    np.testing.assert_allclose(model.anomaly_score(X), plain.anomaly_score(X), atol=1e-6)


@pytest.mark.parametrize(("min_change", "count"), [(0, 50), (10, 10)])
def test_pruning_stops_at_its_limit_or_when_the_radius_settles(rng, min_change, count):
    model = hw.PrunedSVDD(kernel="linear", min_change=min_change).fit(contaminated(rng))
    assert model.pruned_.sum() == count


@pytest.mark.parametrize(("method", "kernel"), [("RobustSVDD", "rbf"), ("PrunedSVDD", "linear")])
def test_variants_resist_contamination(rng, method, kernel):
    train, new = contaminated(rng), contaminated(rng)

    def auroc(detector):
        scores = detector(nu=0.05, kernel=kernel).fit(train).anomaly_score(new)
        return roc_auc_score(np.arange(500) < 20, scores)

    assert auroc(getattr(hw, method)) > max(0.95, auroc(hw.SVDD))
