import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import hullwatch as hw


def unlike_shards(X):
    """Three of different sizes, whose columns have very different means and spreads."""
    shard = np.digitize(X[:, 0] + X[:, -1] / 100, np.quantile(X[:, 0], [0.1, 0.6]))
    return [X[shard == k] for k in range(3)]


def draw(rng, n, d):
    return rng.gamma(2, size=(n, d)) * np.geomspace(100, 1, d)


@pytest.mark.parametrize("centre", ["mean", "vertices", "centroid"])
@pytest.mark.parametrize(("d", "scale"), [(1, True), (4, True), (9, True), (9, False)])
def test_merged_shards_score_as_one_fit_does(centre, d, scale, rng):
    X, new = draw(rng, 12_000, d), draw(rng, 500, d)
    options = {"centre": centre, "scale": scale, "n_projections": 12}
    merged = hw.DSCH.merge(hw.DSCH(**options).fit(shard) for shard in unlike_shards(X))
    central = hw.DSCH(**options).fit(X)
    np.testing.assert_allclose(merged.anomaly_score(new), central.anomaly_score(new), rtol=1e-8)
    np.testing.assert_allclose(merged.p_value(new), central.p_value(new), atol=0.02)
    assert 0.006 < merged.is_anomaly(draw(rng, 20_000, d)).mean() < 0.014


@pytest.mark.parametrize(("d", "scale"), [(4, True), (20, False)])
def test_a_large_shard_keeps_few_of_its_rows(d, scale, rng):
    shard = hw.DSCH(scale=scale).fit(rng.normal(size=(50_000, d))).shard_
    assert len(shard.cells) < 5000
    assert shard.counts.sum() == 50_000


def test_a_column_may_be_constant_in_each_shard(rng):
    X = np.column_stack([rng.normal(size=(900, 2)), rng.integers(3, size=900)])
    merged = hw.DSCH.merge(hw.DSCH().fit(X[X[:, 2] == k]) for k in range(3))
    central = hw.DSCH().fit(X)
    np.testing.assert_allclose(merged.anomaly_score(2 * X), central.anomaly_score(2 * X))
    assert merged.threshold_ == pytest.approx(central.threshold_)


def test_models_merge_from_files_and_in_any_grouping(rng, tmp_path):
    def through_a_file(model):
        model.save(tmp_path / "model.hw")
        return hw.load(tmp_path / "model.hw")

    X, new = draw(rng, 9000, 3), np.array([[200, 20, 2], [200, 900, 2.0]])
    a, b, c = (through_a_file(hw.DSCH().fit(shard)) for shard in unlike_shards(X))
    merged = through_a_file(hw.DSCH.merge([b, through_a_file(hw.DSCH.merge([c, a]))]))
    np.testing.assert_allclose(merged.anomaly_score(new), hw.DSCH().fit(X).anomaly_score(new))
    assert merged.is_anomaly(new).tolist() == [False, True]
    assert merged.explain(new)[1].startswith("x1 is 900")


def test_serial_shards_do_not_raise_the_false_alarm_rate(rng):
    def serial(n):
        return lfilter([1], [1, -0.98], rng.normal(size=(n + 300, 4)), axis=0)[300:]

    merged = hw.DSCH.merge(hw.DSCH(n_projections=20).fit(serial(1000)) for _ in range(3))
    assert merged.is_anomaly(serial(50_000)).mean() < 0.015


@pytest.mark.parametrize(
    "other", [{"random_state": 1}, {"n_projections": 5}, {"centre": "centroid"}, {"scale": False}]
)
def test_shards_must_share_their_settings(other, rng):
    X = rng.normal(size=(200, 3))
    with pytest.raises(hw.InputError, match="must share"):
        hw.DSCH.merge([hw.DSCH().fit(X), hw.DSCH(**other).fit(X)])


def test_what_cannot_merge_exactly_says_why(pumps):
    table = pumps(200)
    with pytest.raises(hw.InputError, match=r"DSCH\.vote"):
        hw.DSCH.merge([hw.DSCH().fit(table)])
    with pytest.raises(hw.InputError, match="different columns"):
        hw.DSCH.merge(hw.DSCH(only=["load", name]).fit(table) for name in ("speed", "current"))
    with pytest.raises(hw.InputError, match="one or more"):
        hw.DSCH.merge([])


@pytest.mark.parametrize("n_shards", [3, 4])
@pytest.mark.parametrize("rule", ["any", "majority"])
def test_a_vote_counts_the_shards_own_decisions(rule, n_shards, pumps):
    models = [hw.DSCH(n_projections=10).fit(pumps(300, seed)) for seed in range(n_shards)]
    new = pumps(500, seed=9).with_columns(pl.col("vibration") * 1.3)
    objections = np.sum([model.is_anomaly(new) for model in models], axis=0)
    assert len(np.unique(objections)) == n_shards + 1
    expected = objections == n_shards if rule == "any" else objections > n_shards / 2
    vote = hw.DSCH.vote(models, rule)
    assert np.array_equal(vote.is_anomaly(new), expected)
    assert np.array_equal(vote.predict(new) == -1, expected)
    assert np.array_equal(vote.p_value(new) < 0.01, expected)
