"""What every registered detector promises."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import spearmanr
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

import hullwatch as hw

MEMORISES = "it expects some training rows to be flagged, but they are known to be normal"
EXEMPT = {
    "check_outliers_train": MEMORISES,
    "check_outliers_fit_predict": MEMORISES,
    "check_sample_weight_equivalence_on_dense_data": (
        "a weight scales a row's cost; the scaling, bandwidth and threshold count each row once"
    ),
}


@pytest.fixture
def two_sided(detector):
    """The detector, unless it looks only one way by design."""
    if getattr(detector, "signed", False):
        pytest.skip("one-sided")
    return detector


def cloud(n, seed=0, d=4):
    mixing = np.random.default_rng(99).normal(size=(d, d)) * 0.4 + np.eye(d)
    return np.random.default_rng(seed).normal(size=(n, d)) @ mixing


def test_scikit_learn_checks(detector):
    check_estimator(detector(), expected_failed_checks=EXEMPT, on_skip=None)


def test_scikit_learn_methods_keep_their_meaning(detector):
    model, new = detector().fit(cloud(300)), 2 * cloud(200, seed=1)
    scores, flags = model.anomaly_score(new), model.is_anomaly(new)
    assert 0 < flags.sum() < len(new)
    assert np.array_equal(model.score_samples(new), -scores)
    assert np.array_equal(model.decision_function(new), model.threshold_ - scores)
    assert np.array_equal(model.predict(new), np.where(flags, -1, 1))
    assert np.array_equal(flags, model.p_value(new) < 0.01)
    assert model.training_scores_.shape == (300,)


def test_unfitted_model_says_so(detector):
    with pytest.raises(NotFittedError):
        detector().anomaly_score(cloud(5))


def test_ranks_outliers_above_normal_rows_and_grades_both(two_sided):
    new = np.vstack([cloud(200, seed=1), np.random.default_rng(2).normal(0, 4, (50, 4))])
    scores = two_sided().fit(cloud(500)).anomaly_score(new)
    assert roc_auc_score(np.arange(250) >= 200, scores) > 0.85
    assert len(np.unique(scores[:200])) > 50


@pytest.mark.parametrize("value", [1e9, -1e9, 1e300, np.inf, -np.inf])
def test_one_wild_cell_alarms(two_sided, value):
    new = np.zeros((4, 4))
    np.fill_diagonal(new, value)
    model = two_sided(false_alarm_rate=0.001).fit(cloud(300))
    assert np.isfinite(model.anomaly_score(new)).all()
    assert model.is_anomaly(new).all()


@pytest.mark.parametrize("value", [1e9, np.inf])
def test_scan_finds_one_wild_cell(two_sided, value):
    X = cloud(500)
    X[17, 2] = value
    found = hw.scan(X, two_sided())
    assert found.anomalies[17]
    assert found.n_anomalies <= 3
    assert found.explain([17])[0].startswith("x2 is")


@pytest.mark.parametrize(("factor", "offset"), [(1e-9, 0), (1e160, 0), (1, 1.7e9)])
def test_units_do_not_matter(detector, factor, offset):
    train, new = cloud(400), 1.5 * cloud(200, seed=1)
    plain = detector().fit(train).anomaly_score(new)
    moved = detector().fit(train * factor + offset).anomaly_score(new * factor + offset)
    assert spearmanr(plain, moved).statistic > 0.9999


def test_columns_are_matched_by_name(detector, pumps):
    model, new = detector().fit(pumps(300)), pumps(50, seed=1)
    shuffled = new.select(new.columns[::-1]).with_columns(extra=pl.lit("unused"))
    assert np.array_equal(model.anomaly_score(new), model.anomaly_score(shuffled))
    with pytest.raises(hw.InputError, match="no column 'current'"):
        model.anomaly_score(new.drop("current"))


def test_every_kind_of_frame_scores_alike(detector, pumps):
    train, new = pumps(200), pumps(30, seed=1)
    expected = detector().fit(train).anomaly_score(new)
    for convert in (pl.DataFrame.to_pandas, pl.DataFrame.to_arrow, pl.DataFrame.to_numpy):
        assert np.array_equal(detector().fit(convert(train)).anomaly_score(convert(new)), expected)


def test_a_rising_id_does_not_drive_the_score(detector, rng):
    table = pd.DataFrame(cloud(900), columns=list("abcd"))
    counted = table.assign(n=np.arange(900), ticket=rng.integers(1, 9, 900).cumsum())
    with_ids = detector().fit(counted[:600]).anomaly_score(counted[600:])
    assert np.array_equal(with_ids, detector().fit(table[:600]).anomaly_score(table[600:]))


@pytest.mark.parametrize("n", [300, 3000])
def test_a_row_scores_the_same_alone_and_in_a_batch(detector, n):
    train, new = cloud(n), 1.5 * cloud(600, seed=1)
    train[::7, 1] = new[::5, 1] = np.nan
    model = detector().fit(train)
    together = model.anomaly_score(new)
    state = pickle.dumps(model)
    alone = [model.anomaly_score(row[None])[0] for row in new[:20]]
    np.testing.assert_allclose(alone, together[:20], rtol=1e-5, atol=1e-9)
    assert pickle.dumps(model) == state


def test_threads_do_not_change_the_result(detector):
    train, new = cloud(2500), cloud(9000, seed=1)
    one, three = (detector(n_jobs=n).fit(train) for n in (1, 3))
    assert one.threshold_ == three.threshold_
    assert np.array_equal(one.anomaly_score(new), three.anomaly_score(new))


def test_save_and_load_keep_everything(detector, pumps, tmp_path):
    train = pumps(300).with_columns(pl.when(pl.col("load") > 30).then("vibration"))
    new = pumps(40, seed=1).with_columns(pl.col("current").reverse())
    model = detector(false_alarm_rate=0.05, direction={"speed": "high"}).fit(train)
    model.save(tmp_path / "model.hw")
    loaded = hw.load(tmp_path / "model.hw")
    assert type(loaded) is detector
    assert loaded.get_params() == model.get_params()
    for method in ("anomaly_score", "p_value", "is_anomaly", "explain"):
        assert np.array_equal(getattr(loaded, method)(new), getattr(model, method)(new))


@pytest.mark.parametrize(("n", "cause"), [(0, "no rows"), (1, "only one row")])
def test_too_few_rows_are_refused(detector, n, cause):
    with pytest.raises(hw.InputError, match=cause):
        detector().fit(cloud(n))


def test_duplicates_and_ties_break_nothing(two_sided, rng):
    X = np.repeat(rng.integers(3, size=(12, 3)), 40, axis=0)[rng.permutation(480)]
    model = two_sided().fit(X)
    assert np.isfinite(model.training_scores_).all()
    assert not model.is_anomaly(X).any()
    assert model.is_anomaly([[1, 40, 1]]).all()


def test_identical_rows_have_no_findings_until_one_moves(detector):
    X = np.full((100, 3), 7.0)
    assert hw.scan(X, detector()).n_anomalies == 0
    assert detector().fit(X).is_anomaly([[7, 7, 7], [7, 7.1, 7]]).tolist() == [False, True]
    X[5, 1] = 7.1
    assert np.flatnonzero(hw.scan(X, detector()).anomalies).tolist() == [5]


@pytest.mark.parametrize(
    ("column", "value"),
    [("mode", "turbo"), ("vibration", None), ("voltage", 401.0), ("load", "low")],
)
def test_what_no_training_row_did_alarms(detector, pumps, column, value):
    model = detector().fit(pumps(500))
    new = pumps(20, seed=1).with_columns(pl.lit(value).alias(column))
    assert model.is_anomaly(new).all()
    assert all(reason.startswith(f"{column} is") for reason in model.explain(new))


def test_missing_is_not_odd_where_it_is_common(detector, rng):
    X = rng.normal(size=(4000, 1)) + 0.05 * rng.normal(size=(4000, 3))
    X[rng.random(4000) < 0.3, 0] = np.nan
    flags = detector(false_alarm_rate=0.05).fit(X[:2000]).is_anomaly(X[2000:])
    assert flags[np.isnan(X[2000:, 0])].mean() < 0.1


def test_direction_silences_one_side(two_sided):
    X = pl.DataFrame(np.random.default_rng(0).normal(size=(500, 2)), ["temp", "flow"], orient="row")
    new = pl.DataFrame({"temp": [1e3, -1e3, 0.0], "flow": [0.0, 0.0, -1e3]})
    flags = two_sided(direction={"temp": "high"}).fit(X).is_anomaly(new)
    assert flags.tolist() == [True, False, True]


def test_a_category_may_have_thousands_of_levels(detector, rng):
    table = pl.DataFrame(
        {"item": [f"item {k}" for k in rng.integers(2000, size=8000)], "x": rng.normal(size=8000)}
    )
    model = detector().fit(table[:6000])
    assert len(model.schema_.scored[0].levels) > 1500
    assert model.is_anomaly(table[6000:]).mean() < 0.02


@pytest.mark.parametrize("dirt", [np.inf, np.nan, 1e9])
def test_one_dirty_training_cell_does_not_blind_a_small_model(two_sided, dirt):
    X = cloud(70)
    X[0, 0] = dirt
    assert two_sided().fit(X).is_anomaly([[0, 1e9, 0, 0]]).all()


def test_twenty_standard_deviations_alarm(two_sided):
    assert two_sided().fit(np.random.default_rng(0).normal(size=(300, 2))).is_anomaly([[20, 0]])[0]


def test_a_scan_of_two_columns_finds_a_far_row_and_little_else(two_sided):
    X = np.random.default_rng(0).normal(size=(1000, 2))
    X[5, 0] = 1000
    found = hw.scan(X, two_sided())
    assert found.anomalies[5]
    assert found.n_anomalies <= 4


def test_a_whole_level_of_tied_rows_never_alarms(detector):
    train, new = np.random.default_rng(5).integers(2, size=(2, 300, 2)) * 1.5
    assert not detector().fit(train).is_anomaly(new).any()


def test_a_category_may_have_a_single_empty_cell(detector, pumps):
    train = pumps(60)
    train[3, "mode"] = None
    assert np.isfinite(detector().fit(train).threshold_)


def test_the_largest_float_does_not_blind_a_wide_model(two_sided):
    X = cloud(30, d=20)
    X[0, 0] = -np.finfo(float).max
    new = np.zeros((1, 20))
    new[0, 1] = 1e9
    assert two_sided(false_alarm_rate=0.1).fit(X).is_anomaly(new).all()
