"""What every method of the family promises of `compare(reference, table)`."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import hullwatch as hw
from hullwatch.detectors.ratio import FAMILY


@pytest.fixture(params=FAMILY.entries, ids=lambda entry: entry.name)
def method(request):
    return request.param.load()


def test_finds_a_shifted_group(method, rng):
    reference, table = rng.normal(size=(2, 500, 4))
    table[:25, :2] += 3.5
    scores, p_values = method().compare(reference, table)
    assert roc_auc_score(np.arange(500) < 25, scores) > 0.93
    assert np.median(p_values[:25]) < 0.03
    assert (np.diff(p_values[np.argsort(scores)]) <= 0).all()


@pytest.mark.parametrize("n", [8, 150])
def test_p_values_of_normal_rows_are_uniform(method, rng, n):
    draws = [(rng.lognormal(size=(120, 3)), rng.lognormal(size=(n, 3))) for _ in range(25)]
    p_values = np.concatenate([method().compare(*draw)[1] for draw in draws])
    assert 0.04 < (p_values < 0.1).mean() < 0.17
    assert 0.4 < p_values.mean() < 0.6


@pytest.mark.parametrize(
    ("column", "value"), [("mode", "turbo"), ("vibration", None), ("load", 1e300), ("load", np.inf)]
)
def test_a_broken_cell_ranks_first_and_is_explained(method, pumps, column, value):
    broken = pumps(1, seed=2).with_columns(pl.lit(value).alias(column))
    table = pl.concat([broken, pumps(60, seed=1)], how="vertical_relaxed")
    model = method(ignore=["speed"])
    scores, p_values = model.compare(pumps(300), table.select(table.columns[::-1]))
    assert np.isfinite(scores).all()
    assert scores.argmax() == 0
    assert p_values[0] < 0.01
    assert model.explain(broken)[0].startswith(f"{column} is")
    assert "speed" not in [column.name for column in model.schema_.scored]


def test_identical_rows_are_not_odd(method):
    X = np.full((40, 2), 7.0)
    assert method().compare(X, X)[1].min() > 0.5


def test_one_row_is_a_table(method, rng):
    assert method().compare(rng.normal(size=(300, 2)), [[8.0, 8.0]])[1] < 0.05


def test_a_slow_series_is_not_mistaken_for_a_change(method, rng):
    noise = rng.normal(size=(6, 700, 3))
    series = np.lib.stride_tricks.sliding_window_view(noise, 60, axis=1).mean(axis=3)
    p_values = np.concatenate([method().compare(X[:400], X[460:])[1] for X in series])
    assert (p_values < 0.01).mean() < 0.1


def test_threads_do_not_change_the_result(method, rng):
    reference, table = rng.normal(size=(2, 400, 3))
    one, three = (method(n_jobs=n).compare(reference, table) for n in (1, 3))
    assert np.array_equal(one, three)


def test_too_few_rows_are_refused(method, rng):
    X = rng.normal(size=(50, 2))
    with pytest.raises(hw.InputError, match="rows"):
        method().compare(X[:2], X)
    with pytest.raises(hw.InputError, match="no rows"):
        method().compare(X, X[:0])
