import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

import hullwatch as hw
from hullwatch.core.bulk_tail import bulk_p_values
from hullwatch.core.calibration import Calibration, benjamini_hochberg
from hullwatch.core.folds import block_folds, copied_rows
from hullwatch.core.serial import serial_memory


def test_p_values_lie_within_one_rank_of_the_conformal_ones(rng):
    known, new = np.sort(rng.normal(size=99)), rng.normal(size=500)
    conformal = (1 + (known >= new[:, None]).sum(axis=1)) / 100
    p = Calibration(known).p_value(new)
    assert ((conformal - 0.01 - 1e-12 <= p) & (p <= conformal + 1e-12)).all()


@pytest.mark.parametrize("run_length", [1.0, 6.0])
@pytest.mark.parametrize("rate", [0.3, 0.05, 0.01, 1e-5])
def test_threshold_and_p_value_are_inverses(rng, rate, run_length):
    calibration = Calibration(np.sort(rng.gamma(2, size=200)), run_length)
    assert calibration.p_value(np.array([calibration.threshold(rate)]))[0] == pytest.approx(rate)


@pytest.mark.parametrize("law", [stats.norm(), stats.chi2(5), stats.lognorm(1)])
@pytest.mark.parametrize(("n", "rate", "band"), [(30, 0.05, (0.8, 1.25)), (300, 0.001, (0.4, 2))])
def test_the_rate_holds_on_average_even_below_one_in_n(rng, law, n, rate, band):
    samples = np.sort(law.rvs((800, n), random_state=rng))
    actual = law.sf([Calibration(scores).threshold(rate) for scores in samples]).mean()
    assert band[0] < actual / rate < band[1]


def test_benjamini_hochberg_is_scipys(rng):
    p = np.concatenate([rng.random(900), rng.random(100) ** 8])
    assert np.array_equal(benjamini_hochberg(p, 0.1), stats.false_discovery_control(p) <= 0.1)


def test_the_quantile_rule_leaves_three_of_twenty_above(rng):
    model = hw.KNN(3, method="mean", false_alarm_rate=0.15, threshold_rule="quantile")
    model.fit(rng.normal(size=(20, 2)))
    assert np.sum(model.training_scores_ > model.threshold_) == 3
    assert model.threshold_ in model.training_scores_


def test_rates_can_be_changed_after_the_fit(rng):
    model, new = hw.KNN().fit(rng.normal(size=(2000, 2))), rng.normal(size=(4000, 2))
    new[:40] += 8
    assert 0.08 < model.is_anomaly(new[40:], false_alarm_rate=0.1).mean() < 0.12
    found = model.is_anomaly(new, fdr=0.1)
    assert found[:40].all()
    assert found[40:].sum() <= 12
    with pytest.raises(hw.InputError, match="not both"):
        model.is_anomaly(new, fdr=0.1, false_alarm_rate=0.1)


@pytest.mark.parametrize("detector", [hw.AutoDetector, hw.KNN])
def test_anomalies_among_the_training_rows_do_not_raise_the_threshold(rng, detector):
    X = rng.normal(size=(2000, 4))
    X[:60] = rng.choice([-1, 1], (60, 4)) * rng.uniform(8, 30, (60, 4))
    model = detector(contaminated=True).fit(X)
    assert 0.004 < model.is_anomaly(rng.normal(size=(5000, 4))).mean() < 0.02


@pytest.mark.parametrize("planted", [1, 30, 150])
def test_the_bulk_tail_is_not_masked_by_the_anomalies(rng, planted):
    scores = rng.exponential(size=3000)
    scores[:planted] += 60
    flags = benjamini_hochberg(bulk_p_values(scores), 0.05)
    assert flags[:planted].all()
    assert flags[planted:].sum() <= 1 + 0.1 * planted


def test_the_bulk_tail_is_uniform_on_clean_scores(rng):
    assert stats.kstest(bulk_p_values(rng.exponential(size=3000)), "uniform").statistic < 0.02


def test_memory_is_measured_in_a_series_and_not_in_a_sorted_table(rng):
    numbers = np.array([True, True, True])
    series = lfilter([1], [1, -0.9], rng.normal(size=(5000, 3)), axis=0)
    assert 6 < serial_memory(series, numbers) < 14
    table = rng.normal(size=(5000, 1)) + 0.2 * rng.normal(size=(5000, 3))
    table[:, 0] = table[:, 0].round()
    for keys in ([table[:, 1]], [table[:, 0]], [table[:, 1], -table[:, 0]]):
        assert serial_memory(table[np.lexsort(keys)], numbers) == 0
    grouped = table[np.argsort(table[:, 0])]
    grouped[:, 0] = grouped[:, 0] * 3 % 11  # codes of a category, which are in no order
    assert serial_memory(grouped, np.array([False, True, True])) == 0


def test_serial_folds_keep_a_gap():
    for kept, held in block_folds(1000, memory=20):
        assert np.abs(kept[:, None] - held).min() > 40


def test_memory_is_measured_beside_a_clock_and_in_interleaved_series(rng):
    def series(n):
        return lfilter([1], [1, -0.95], rng.normal(size=(n, 3)), axis=0)

    numbers = np.ones(4, bool)
    assert serial_memory(np.column_stack([series(1000), np.arange(1000) / 2]), numbers) > 5
    in_turns = np.stack([series(500) + 50 * k for k in range(3)], axis=1).reshape(1500, 3)
    assert serial_memory(in_turns, numbers[:3]) > 15
    machine, mixed = rng.integers(5, size=1500), np.empty((1500, 3))
    mixed[np.argsort(machine, kind="stable")] = series(1500)
    with_machine = np.array([True, True, True, False])
    assert serial_memory(np.column_stack([mixed, machine]), with_machine) > 25
    offsets_only = rng.normal(size=(1500, 3)) + 50 * (np.arange(1500) % 2)[:, None]
    assert serial_memory(offsets_only, numbers[:3]) == 0


def test_rows_that_repeat_by_nature_are_no_copies(rng):
    numbers = np.ones(3, bool)
    assert copied_rows(rng.poisson(2, (1000, 3)) * 1.0, numbers) is None
    groups = copied_rows(np.tile(rng.normal(size=(200, 3)), (2, 1)), numbers)
    assert np.array_equal(groups[:200], groups[200:])
    assert len(set(groups)) == 200
