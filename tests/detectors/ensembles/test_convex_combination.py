import numpy as np
import pytest

import hullwatch as hw
from hullwatch.evaluation.metrics import average_precision


def broken_relation(n, n_anomalies, seed=0):
    """The anomalies come first. Their values are ordinary, but two columns disagree."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 5))
    X[:, 1] = X[:, 0] + 0.05 * rng.normal(size=n)
    X[:n_anomalies, 1] += rng.choice([-0.25, 0.25], n_anomalies)
    return X, np.arange(n) < n_anomalies


MEMBERS = ["Histogram", "Mahalanobis", "IsolationForest", "CenterDistance"]


def test_a_few_labels_find_the_one_good_member():
    (X, y), (new, truth) = broken_relation(800, 8), broken_relation(2000, 100, seed=1)
    plain, taught = (
        hw.ConvexCombination(MEMBERS).fit(X[~y]),
        hw.ConvexCombination(MEMBERS).fit(X, y),
    )
    assert plain.weights_.tolist() == [0.25] * 4
    assert taught.weights_[1] > 0.7
    assert taught.converged_
    before, after = (average_precision(truth, m.anomaly_score(new)) for m in (plain, taught))
    assert after > before + 0.3


def test_the_score_is_a_weighted_mean_of_the_members_own(rng):
    X, new = rng.normal(size=(2, 300, 3))
    members = [hw.KNN(3), hw.LOF()]
    combined = hw.ConvexCombination(members, prior=[3, 1]).fit(X).anomaly_score(new)
    assert not hasattr(members[0], "index_")
    expected = np.zeros(300)
    for weight, member in zip([0.75, 0.25], members, strict=True):
        left_out = member.fit(X)._leave_one_out(member._features(X))
        middle, upper = np.quantile(left_out, [0.5, 0.84])
        expected += weight * np.arcsinh((member.anomaly_score(new) - middle) / (upper - middle))
    np.testing.assert_allclose(combined, expected)


def test_labels_leave_the_false_alarm_rate_alone():
    model, new = hw.ConvexCombination(false_alarm_rate=0.05), broken_relation(3000, 0, seed=9)[0]
    rates = [model.fit(*broken_relation(600, 10, seed)).is_anomaly(new).mean() for seed in range(4)]
    assert 0.035 < np.mean(rates) < 0.065


def test_any_detector_can_be_a_member_and_is_saved_with_it(detector, pumps, tmp_path):
    train, new = pumps(120), pumps(20, seed=1)
    model = hw.ConvexCombination([detector(), "KNN"]).fit(train, np.arange(120) < 4)
    model.save(tmp_path / "model.hw")
    loaded = hw.load(tmp_path / "model.hw")
    assert loaded.detectors[0].get_params() == detector().get_params()
    assert np.array_equal(loaded.weights_, model.weights_)
    assert np.array_equal(loaded.p_value(new), model.p_value(new))


def test_a_member_from_outside_the_catalogue_cannot_be_saved(rng, tmp_path):
    class Mine(hw.KNN):
        pass

    model = hw.ConvexCombination([Mine()]).fit(rng.normal(size=(100, 2)))
    with pytest.raises(hw.InputError, match="Mine is not a registered detector"):
        model.save(tmp_path / "model.hw")
    assert not list(tmp_path.iterdir())


def test_members_may_be_listed_in_one_string(rng):
    model = hw.ConvexCombination("knn, lof").fit(rng.normal(size=(100, 2)))
    assert [type(member) for member in model.members_] == [hw.KNN, hw.LOF]


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"detectors": []}, "one or more"),
        ({"detectors": ["nope"]}, "no detector named"),
        ({"detectors": [3]}, "must be a hullwatch detector"),
        ({"detectors": [hw.KNN(ignore=[0])]}, "set ignore on the ConvexCombination"),
        ({"prior": [1, 1]}, "must hold 4 weights"),
        ({"prior": [1, 1, -1, 1]}, "0 or more"),
        ({"prior": [0, 0, 0, 0]}, "not all 0"),
        ({"top": 2}, "top must be"),
        ({"shrinkage": 0}, "shrinkage must be"),
    ],
)
def test_bad_parameters_are_refused(parameters, cause, rng):
    with pytest.raises(hw.InputError, match=cause):
        hw.ConvexCombination(**parameters).fit(rng.normal(size=(50, 2)))
