import numpy as np
import pytest

import hullwatch as hw


@pytest.mark.parametrize("coefficients", [None, [2, -1, 0]])
def test_the_score_is_the_weighted_shortfall(rng, coefficients):
    X, new = rng.normal(5, [1, 10, 100], size=(2, 200, 3))
    expected = (X.mean(axis=0) - new) / X.std(axis=0) @ (coefficients or np.ones(3))
    np.testing.assert_allclose(hw.Divergence(coefficients).fit(X).anomaly_score(new), expected)


def test_only_one_side_alarms(rng):
    model = hw.Divergence().fit(rng.normal(size=(500, 2)))
    assert model.is_anomaly([[-3, -3], [3, 3], [1e9, 0]]).tolist() == [True, False, False]


def test_coefficients_by_name_pass_over_categories(pumps):
    train, new = pumps(300), pumps(20, seed=1)
    model = hw.Divergence({"vibration": -1}, scale=False).fit(train)
    expected = new["vibration"].to_numpy() - train["vibration"].mean()
    np.testing.assert_allclose(model.anomaly_score(new), expected)


@pytest.mark.parametrize("coefficients", [[1], [0, 0], [1, np.nan], "ab", {"x0": "low"}, {"z": 1}])
def test_bad_coefficients_are_refused(rng, coefficients):
    with pytest.raises(hw.InputError, match=r"coefficients must be 2|no column 'z'"):
        hw.Divergence(coefficients).fit(rng.normal(size=(50, 2)))


def test_a_table_without_numbers_is_refused(pumps):
    with pytest.raises(hw.InputError, match="needs a column of numbers"):
        hw.Divergence().fit(pumps(100).select("site", "mode"))
