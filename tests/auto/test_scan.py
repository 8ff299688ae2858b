"""The default, end to end: what it catches, and what it says."""

import re

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import hullwatch as hw

FAULTS = {
    "spike": {"vibration": 9.5},
    "broken relation": {"current": 20.0, "load": 42.0},
    "wrong for its category": {"speed": 2000.0, "mode": "eco"},
    "new category": {"mode": "turbo"},
    "misspelling": {"country": "Norwey", "site": "Bergen"},
    "empty cell": {"vibration": None},
    "moved constant": {"voltage": 398.0},
}


def with_fault(table, rows, fault):
    hit = pl.int_range(pl.len()).is_in(list(rows))
    return table.with_columns(
        pl.when(hit).then(pl.lit(v)).otherwise(k).alias(k) for k, v in fault.items()
    )


def names_cause(reason, kind):
    first = reason.partition(" is ")[0]
    return first in (FAULTS[kind] if kind == "broken relation" else [next(iter(FAULTS[kind]))])


@pytest.mark.parametrize("kind", FAULTS)
@pytest.mark.parametrize("rows", [[11], [11, 500, 1900]])
def test_scan_catches_and_names_each_kind(pumps, kind, rows):
    found = hw.scan(with_fault(pumps(2000), rows, FAULTS[kind]))
    assert found.anomalies[rows].all()
    assert found.n_anomalies <= len(rows) + 1
    assert all(names_cause(reason, kind) for reason in found.explain(rows))


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_that_repeats_in_a_small_table_is_still_caught(pumps, kind):
    assert hw.scan(with_fault(pumps(300), [5, 90], FAULTS[kind])).anomalies[[5, 90]].all()


def test_wild_cells_do_not_hide_each_other_in_thirty_rows(rng):
    X = rng.normal(size=(30, 5))
    X[:2, 0] = 1e9
    assert sorted(hw.scan(X).top()["row"]) == [0, 1]


def test_thirty_rows_are_enough_to_learn_a_relation(pumps):
    new = with_fault(pumps(10, seed=1), range(10), FAULTS["broken relation"])
    assert hw.AutoDetector(false_alarm_rate=0.05).fit(pumps(30)).is_anomaly(new).all()


def test_direction_is_judged_within_a_category(pumps):
    model = hw.AutoDetector(direction={"speed": "high"}).fit(pumps(600))
    new = pumps(20, seed=1)
    too_high = with_fault(new, range(20), {"mode": "eco", "speed": 1300})
    too_low = with_fault(new, range(20), {"mode": "boost", "speed": 1700})
    assert model.is_anomaly(too_high).all()
    usual = with_fault(new, range(20), {"mode": "boost", "speed": 1990})
    assert np.array_equal(model.anomaly_score(too_low), model.anomaly_score(usual))
    assert model.is_anomaly(too_low).mean() < 0.2


def test_the_expected_range_holds_nearly_all_of_a_clustered_column(rng):
    price = rng.choice([5, 20, 80, 300], 1000) * rng.lognormal(0, 0.05, 1000)
    [reason] = hw.AutoDetector().fit({"price": price}).explain({"price": [9000]})
    low, high = map(float, re.search(r"expected (\S+) to (\S+)", reason).groups())
    assert np.mean((low <= price) & (price <= high)) > 0.95


def test_a_fitted_model_catches_and_names_each_kind(pumps):
    model = hw.AutoDetector().fit(pumps(1000))
    for kind, fault in FAULTS.items():
        new = with_fault(pumps(20, seed=1), range(20), fault)
        assert model.is_anomaly(new).all(), kind
        assert all(names_cause(reason, kind) for reason in model.explain(new)), kind


def test_a_reason_gives_the_expected_range_in_context(rng):
    load = rng.uniform(20, 80, 3000)
    model = hw.KNN().fit({"load": load, "current": 0.3 * load + rng.normal(0, 0.3, 3000)})
    [reason] = model.explain({"load": [42], "current": [30.0]})
    low, high = re.fullmatch(
        r"current is 30; expected (\S+) to (\S+) when load is 42", reason
    ).groups()
    assert (float(low), float(high)) == pytest.approx((11.9, 13.3), abs=0.15)  # 2.33 sigma each way


def test_a_misspelling_is_given_its_right_form(pumps):
    [reason] = hw.scan(with_fault(pumps(1000), [3], FAULTS["misspelling"])).explain([3])
    assert re.match(r"country is 'Norwey'.*expected 'Norway' when site is 'Bergen'", reason)


def test_an_ordinary_row_is_called_so(pumps):
    found = hw.scan(pumps(500))
    assert found.explain([found.scores.argmin()])[0].endswith("No single value is rare")


@pytest.mark.parametrize("share", [0.003, 0.02, 0.05])
def test_anomalies_do_not_mask_each_other(rng, share):
    X, k = rng.normal(size=(3000, 8)), int(3000 * share)
    X[:k] += 5
    found = hw.scan(X)
    assert found.anomalies[:k].all()
    assert found.anomalies[k:].sum() <= 1 + 0.05 * k


def test_a_second_mode_or_a_small_category_is_no_anomaly(rng):
    X = rng.normal(size=(3000, 3)) + 10 * (rng.random((3000, 1)) < 0.2)
    kind = rng.choice(["a", "b", "c"], 3000, p=[0.9, 0.08, 0.02])
    refund = np.where(rng.random(3000) < 0.15, rng.lognormal(size=3000), 0)
    assert hw.scan(pl.DataFrame(X).with_columns(kind=kind, refund=refund)).n_anomalies <= 3


def test_a_broken_curve_is_found(rng):
    X = rng.normal(size=(3000, 4))
    X[:, 1] = np.sin(2 * X[:, 0]) + 0.05 * X[:, 1]
    X[9, :2] = 0.8, -0.5
    assert hw.scan(X).top(1)["row"].item() == 9


def test_the_hollow_of_a_ring_is_found(rng):
    angles = rng.uniform(0, 2 * np.pi, 3000)
    X = np.column_stack([np.cos(angles), np.sin(angles)]) + 0.03 * rng.normal(size=(3000, 2))
    X[9] = 0.1
    assert hw.scan(X).anomalies[9]


def test_a_sum_that_does_not_add_up_is_found(rng):
    net, fee = rng.lognormal(4, 1, (2, 2000)).round(2)
    total = net + fee
    total[9] += 5
    found = hw.scan({"net": net, "fee": fee, "total": total})
    assert found.top(1)["row"].item() == 9
    assert found.anomalies[9]


def test_typos_in_an_all_text_table_rank_first(pumps, rng):
    records, planted = pumps(2000).select(pl.col(pl.String)).to_dicts(), rng.random(2000) < 0.02
    for row in np.flatnonzero(planted):
        name = rng.choice(list(records[row]))
        at = rng.integers(3)
        records[row][name] = records[row][name][:at] + "x" + records[row][name][at + 1 :]
    assert roc_auc_score(planted, hw.scan(records).scores) > 0.98


def test_the_order_of_rows_and_columns_does_not_matter(pumps):
    table = pumps(1500).drop("voltage")
    order = table["load"].arg_sort().to_numpy()
    scores = hw.scan(table).scores
    np.testing.assert_allclose(hw.scan(table[order]).scores, scores[order], atol=1e-5)
    np.testing.assert_allclose(hw.scan(table[:, ::-1]).scores, scores, atol=1e-5)


def test_a_table_larger_than_the_sample(rng):
    X = rng.normal(size=(30_000, 3))
    X[[5, 29_000], 1] = 12
    assert sorted(hw.scan(X).top()["row"]) == [5, 29_000]


def test_findings_as_a_frame(pumps):
    found = hw.scan(with_fault(pumps(500), [7], FAULTS["spike"]))
    frame = found.to_frame()
    assert frame.columns == ["row", "score", "p_value", "anomaly", "reason"]
    assert frame["row"].to_list() == list(range(500))
    assert frame["reason"].is_not_null().to_list() == frame["anomaly"].to_list()
    assert frame.sort("score")["p_value"].is_sorted(descending=True)
    assert found.top(3)["reason"].null_count() == 0
    assert repr(found).splitlines()[1].startswith("  row 7: vibration is 9.5")


def test_a_false_alarm_rate_flags_that_share(rng):
    assert 40 <= hw.scan(rng.normal(size=(1000, 3)), false_alarm_rate=0.05).n_anomalies <= 60


def test_a_parameter_that_sets_the_threshold_is_obeyed_and_named(rng):
    normal, new = rng.normal(size=(300, 3)), 1.5 * rng.normal(size=(100, 3))
    model = hw.APE(expansion=0.8).fit(normal)
    for found in (hw.score(model, new), hw.scan(new, "ape", reference=normal, expansion=0.8)):
        assert np.array_equal(found.anomalies, model.anomaly_score(new) > 0.8)
        assert found.rule == "an expansion of 0.8"


@pytest.mark.parametrize("sentinel", [99, -9999])
def test_sentinels_in_a_predictor_do_not_hide_shifted_targets(rng, sentinel):
    X = rng.normal(size=(500, 3))
    table = np.column_stack([X, X @ [1, 2, 3] + 0.1 * rng.normal(size=500)])
    table[:2, 0] = sentinel
    table[100:110, 3] += 2
    assert sorted(hw.scan(table, target=3).top()["row"]) == [0, 1, *range(100, 110)]


@pytest.mark.parametrize("detector", ["BoostedRatio", "LogisticRatio", "ULSIF"])
def test_a_group_stands_out_against_a_reference(rng, detector):
    normal, new = rng.normal(size=(600, 3)), rng.normal(size=(300, 3))
    new[:15, 0] += 6
    assert hw.scan(new, detector, reference=normal).anomalies[:15].sum() >= 12
