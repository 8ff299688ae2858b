import numpy as np
import pytest

import hullwatch as hw
from hullwatch.evaluation.metrics import average_precision


def far_along_a_relation(n, n_anomalies, seed):
    """The anomalies come first, and lie far out in two columns that still agree."""
    X = np.random.default_rng(seed).normal(size=(n, 8))
    X[:, 1] = X[:, 0] + 0.1 * X[:, 1]
    X[:n_anomalies, :2] = 3.2
    return X, np.arange(n) < n_anomalies


def test_labels_that_mark_nothing_change_nothing():
    X, y = far_along_a_relation(300, 0, seed=0)
    plain, labelled = hw.AutoDetector().fit(X), hw.AutoDetector().fit(X, y)
    assert plain.threshold_ == labelled.threshold_
    assert np.array_equal(plain.anomaly_score(X), labelled.anomaly_score(X))


def test_a_few_labels_lift_their_kind_of_anomaly():
    (X, y), (new, truth) = (
        far_along_a_relation(600, 8, seed=0),
        far_along_a_relation(3000, 60, seed=1),
    )
    plain, taught = hw.AutoDetector().fit(X[~y]), hw.AutoDetector().fit(X, y)
    before, after = (average_precision(truth, m.anomaly_score(new)) for m in (plain, taught))
    assert after > before + 0.1
    assert taught.weights_[0] > plain.weights_[0]


@pytest.mark.parametrize("contaminated", [False, True])
def test_labels_leave_the_false_alarm_rate_alone(contaminated):
    model = hw.AutoDetector(false_alarm_rate=0.05, contaminated=contaminated)
    new = far_along_a_relation(3000, 0, seed=9)[0]
    rates = [
        model.fit(*far_along_a_relation(1200, 8, seed)).is_anomaly(new).mean() for seed in range(3)
    ]
    assert 0.035 < np.mean(rates) < 0.065
