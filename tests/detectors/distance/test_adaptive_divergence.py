import itertools

import numpy as np
import pytest

import hullwatch as hw
from hullwatch.evaluation.metrics import auroc


def shifted(seed, d=6, n=1000):
    """Normal rows, and a batch whose first fifth has moved in one direction."""
    normal, batch = np.random.default_rng(seed).normal(size=(2, n, d))
    batch[: n // 5, :2] += [2.5, -2]
    return normal, batch, np.arange(n) < n // 5


def test_no_point_of_the_grid_beats_the_closed_form(rng):
    X = rng.normal(size=(300, 3)) @ rng.normal(size=(3, 3))
    y = np.arange(300) < 20
    X[y] += [1, -2, 0.5]
    coef = hw.AdaptiveDivergence(ridge=1e-9, scale=False).fit(X, y).coef_

    def ratio(s):
        return (X[~y].mean(axis=0) - X[y].mean(axis=0)) @ s / (X[~y] @ s).std(axis=0)

    grid = np.array(list(itertools.product(np.linspace(-1, 1, 20), repeat=3))).T
    assert 0.98 * ratio(coef) < ratio(grid).max() <= ratio(coef)


@pytest.mark.parametrize("first", ["sparsity", "distance"])
def test_adapting_beats_the_first_detector(first):
    normal, batch, truth = shifted(0)
    model = hw.AdaptiveDivergence(first)
    before = auroc(truth, model.fit(normal).anomaly_score(batch))
    after = auroc(truth, model.fit(normal, unlabeled=batch).anomaly_score(batch))
    assert after > max(before + 0.04, 0.97)
    assert model.coef_[0] < 0 < model.coef_[1]


def test_a_normal_batch_leaves_the_sparsity(rng):
    normal, batch = rng.normal(size=(2, 500, 3))
    model = hw.AdaptiveDivergence().fit(normal, unlabeled=batch)
    assert model.n_flagged_ == 0
    expected = hw.KNN(3, "mean").fit(normal).anomaly_score(batch)
    assert np.array_equal(model.anomaly_score(batch), expected)


def test_the_batchs_normal_rows_alarm_at_the_rate_asked():
    model, rates = hw.AdaptiveDivergence(false_alarm_rate=0.05), []
    for normal, batch, truth in map(shifted, range(5)):
        rates.append(model.fit(normal, unlabeled=batch).is_anomaly(batch[~truth]).mean())
    assert 0.035 < np.mean(rates) < 0.065


def test_an_adapted_model_is_saved(tmp_path):
    normal, batch, _ = shifted(0, n=200)
    model = hw.AdaptiveDivergence().fit(normal, unlabeled=batch)
    assert model.n_flagged_
    model.save(tmp_path / "model.hw")
    assert np.array_equal(hw.load(tmp_path / "model.hw").p_value(batch), model.p_value(batch))
