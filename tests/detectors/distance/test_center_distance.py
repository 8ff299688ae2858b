import numpy as np
import pytest

import hullwatch as hw


def test_the_score_is_the_norm_of_the_z_scores(rng):
    X, new = rng.normal(5, [1, 10, 100], size=(2, 200, 3))
    expected = np.linalg.norm((new - X.mean(axis=0)) / X.std(axis=0), axis=1)
    np.testing.assert_allclose(hw.CenterDistance().fit(X).anomaly_score(new), expected)


def test_training_scores_leave_the_row_out(rng):
    X = rng.normal(size=(30, 2))
    expected = [np.linalg.norm(X[i] - np.delete(X, i, axis=0).mean(axis=0)) for i in range(30)]
    np.testing.assert_allclose(hw.CenterDistance(scale=False).fit(X).training_scores_, expected)


def test_the_cut_off_of_katz_et_al_leaves_three_of_twenty_above(rng):
    model = hw.CenterDistance(false_alarm_rate=0.15, threshold_rule="quantile")
    model.fit(rng.normal(size=(20, 2)))
    assert (model.training_scores_ > model.threshold_).sum() == 3


def test_a_wild_cell_does_not_drag_a_contaminated_centre(rng):
    X = rng.normal(size=(500, 2))
    X[0, 0] = 1e9
    assert hw.CenterDistance(contaminated=True).fit(X).centre_ == pytest.approx([0, 0], abs=0.1)
