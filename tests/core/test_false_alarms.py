"""Every detector keeps the false-alarm rate asked, on awkward shapes too."""

import numpy as np
import pytest
from scipy.signal import lfilter

import hullwatch as hw

CLEAN = {
    "gaussian": lambda rng, n: rng.normal(size=(n, 5)),
    "lognormal": lambda rng, n: rng.lognormal(size=(n, 5)),
    "counts": lambda rng, n: rng.poisson([0.3, 1, 3, 10, 40], size=(n, 5)),
}


def serial(rng, n):
    return lfilter([1], [1, -0.98], rng.normal(size=(n + 300, 4)), axis=0)[300:]


def sorted_by_a_column(rng, n):
    X = rng.normal(size=(n, 1)) + 0.4 * rng.normal(size=(n, 4))
    return X[np.argsort(X[:, 0])]


def false_alarms(model, draw, n, repeats):
    """The mean share of fresh rows flagged, over the rate asked."""
    rngs = map(np.random.default_rng, range(repeats))
    fresh = 20_000 if draw is serial else 2000
    shares = [model.fit(draw(rng, n)).is_anomaly(draw(rng, fresh)).mean() for rng in rngs]
    return np.mean(shares) / model.false_alarm_rate


@pytest.mark.parametrize("kind", CLEAN)
def test_independent_rows(detector, kind):
    assert 0.6 < false_alarms(detector(false_alarm_rate=0.02), CLEAN[kind], 1200, 8) < 1.4


def test_more_columns_than_rows(detector):
    def wide(rng, n):
        return rng.normal(size=(min(n, 500), 300))

    assert 0.2 < false_alarms(detector(false_alarm_rate=0.05), wide, 30, 8) < 2


def test_serial_rows(detector):
    assert 0.2 < false_alarms(detector(), serial, 1000, 10) < 2


def test_copied_training_rows(detector):
    def copied(rng, n):
        return np.tile(rng.normal(size=(n // 3, 4)), (3, 1))

    assert 0.2 < false_alarms(detector(false_alarm_rate=0.05), copied, 900, 2) < 2


def test_a_sorted_table_is_not_serial(detector):
    assert 0.6 < false_alarms(detector(false_alarm_rate=0.02), sorted_by_a_column, 1200, 4) < 1.4


@pytest.mark.parametrize("kind", CLEAN)
def test_scan_of_clean_rows_finds_next_to_nothing(detector, kind):
    tables = (CLEAN[kind](np.random.default_rng(seed), 3000) for seed in range(4))
    assert np.mean([hw.scan(table, detector()).n_anomalies for table in tables]) <= 3
