import cvxpy as cp
import numpy as np
import polars as pl
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Ridge

import hullwatch as hw


def plane(rng, n=80, d=4):
    """Predictors, then a target with a noise of 0.5."""
    X = rng.normal(size=(n, d))
    return np.column_stack([X, 7 + X @ np.arange(1, d + 1) + rng.normal(0, 0.5, n)])


SHAPES = {
    "plain": plane,
    "wide": lambda rng: plane(rng, 25, 40),
    "collinear": lambda rng: plane(rng)[:, [0, 0, 1, 2, 3, 4]],
    "repeated rows": lambda rng: np.tile(plane(rng, 20), (4, 1)),
    "tied target": lambda rng: np.column_stack([plane(rng), rng.random(80) < 0.2]),
    "heavy tails": lambda rng: rng.standard_cauchy((80, 4)),
}


@pytest.mark.parametrize("kind", SHAPES)
@pytest.mark.parametrize(("alpha", "shift_alpha"), [("auto", 1e-6), (2.0, 2.0), (0.1, 0)])
def test_the_objective_matches_cvxpy(kind, alpha, shift_alpha, rng):
    table = SHAPES[kind](rng)
    table[:3, -1] += 40
    X, y = table[:, :-1], table[:, -1]
    model = hw.MeanShiftRegression(alpha=alpha, shift_alpha=shift_alpha, scale=False).fit(table)
    U = np.eye(len(y))[:, model.shifted_]

    def objective(intercept, coef, shifts):
        residuals = y - intercept - X @ coef - (U @ shifts if U.size else 0)
        penalty = model.alpha_ * cp.sum_squares(coef)
        penalty += shift_alpha * cp.sum_squares(shifts) if U.size else 0
        return (cp.sum(cp.huber(residuals, 1.345 * model.scale_)) + penalty) / 2

    unknowns = cp.Variable(), cp.Variable(X.shape[1]), cp.Variable(U.shape[1] or 1)
    least = cp.Problem(cp.Minimize(objective(*unknowns))).solve(solver="CLARABEL")
    assert model.converged_
    assert model.objective_ == pytest.approx(least, rel=1e-5)
    assert objective(model.intercept_, model.coef_, model.shifts_).value == pytest.approx(
        least, 1e-5
    )


def test_free_shifts_and_squares_give_least_squares_without_the_shifted_rows(rng):
    table = plane(rng) * [1, 10, 100, 0.1, 3] + 50
    table[6, -1] += 20
    X, y = table[:, :-1], table[:, -1]
    model = hw.MeanShiftRegression(alpha=0, shift_alpha=0, epsilon=1e9).fit(table)
    rest = LinearRegression().fit(np.delete(X, 6, axis=0), np.delete(y, 6))
    assert model.shifted_.tolist() == [6]
    np.testing.assert_allclose(model.coef_, rest.coef_)
    assert model.intercept_ == pytest.approx(rest.intercept_)
    np.testing.assert_allclose(model.predict_target(table), rest.predict(X))
    design = np.column_stack([np.ones(80), X])
    hat = design @ np.linalg.pinv(design)
    assert model.shifts_[0] == pytest.approx((y - hat @ y)[6] / (1 - hat[6, 6]))


def test_training_scores_leave_each_row_out(rng):
    table = plane(rng, 30)
    X, y = table[:, :-1], table[:, -1]
    model = hw.MeanShiftRegression(alpha=2, epsilon=1e9, significance=1e-9, scale=False).fit(table)
    fits = [Ridge(alpha=2).fit(np.delete(X, i, axis=0), np.delete(y, i)) for i in range(30)]
    misses = [abs(y[i] - fit.predict(X[[i]])[0]) for i, fit in enumerate(fits)]
    np.testing.assert_allclose(model.training_scores_ * model.scale_, misses, rtol=1e-6)


def test_many_shifts_do_not_mask_each_other(rng):
    table = plane(rng, 1000)
    table[:150, -1] += 8
    model = hw.MeanShiftRegression().fit(table)
    assert model.shifted_.tolist() == list(range(150))
    assert model.shifts_.mean() == pytest.approx(8, abs=0.15)
    np.testing.assert_allclose(model.coef_, [1, 2, 3, 4], atol=0.06)


def test_gaussian_noise_seldom_earns_a_shift(rng):
    model = hw.MeanShiftRegression()
    assert np.mean([model.fit(plane(rng, 500)).shifted_.size > 0 for _ in range(100)]) < 0.15


@pytest.mark.parametrize("column", [0, 4])
@pytest.mark.parametrize("value", [50, 999, 9999, 1e12])
def test_one_wild_cell_leaves_the_fit_alone(column, value, rng):
    table = plane(rng, 400)
    table[11, column] = value
    model = hw.MeanShiftRegression().fit(table)
    assert 11 in model.shifted_
    assert model.training_scores_.argmax() == 11
    np.testing.assert_allclose(model.coef_, [1, 2, 3, 4], atol=0.1)


def test_the_target_by_name_by_position_and_by_default(pumps):
    table = pumps(400)
    assert hw.MeanShiftRegression().fit(table).target_ == "vibration"  # voltage is constant
    named, placed = (hw.MeanShiftRegression(target).fit(table) for target in ("current", 4))
    assert np.array_equal(named.training_scores_, placed.training_scores_)
    assert named.coef_[0] == pytest.approx(0.3, abs=0.01)
    assert named.scale_ == pytest.approx(0.3, rel=0.2)
    blank = table.with_columns(current=pl.lit(None, pl.Float64))
    np.testing.assert_allclose(named.predict_target(blank), 0.3 * table["load"], atol=0.2)


def test_missing_targets_do_not_shrink_the_scale(rng):
    table = plane(rng, 1000)
    table[rng.random(1000) < 0.6, -1] = np.nan
    assert hw.MeanShiftRegression().fit(table).scale_ == pytest.approx(0.5, rel=0.15)


def test_an_exact_relation_converges_and_its_breach_alarms(rng):
    X = rng.normal(size=(200, 3))
    table = np.column_stack([X, X.sum(axis=1)])
    model = hw.MeanShiftRegression().fit(table)
    assert model.converged_
    assert not model.shifted_.size
    assert model.is_anomaly([[1, 0, 0, 1], [1, 0, 0, 1.001]]).tolist() == [False, True]


def test_stopping_short_warns(rng):
    with pytest.warns(ConvergenceWarning):
        model = hw.MeanShiftRegression(max_iter=1, epsilon=0.01).fit(plane(rng, 300, 20))
    assert not model.converged_
    assert model.kkt_residual_ > model.tol


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"target": "curent"}, "did you mean 'current'"),
        ({"target": "mode"}, "must be a number, but its role is category"),
        ({"target": "load", "ignore": "load"}, "its role is ignored"),
        ({"target": ["load", "speed"]}, "one column"),
        ({"only": ["site", "mode"]}, "no column of numbers"),
        ({"alpha": -1}, "alpha"),
        ({"epsilon": 0}, "epsilon"),
        ({"significance": 1}, "significance"),
    ],
)
def test_bad_parameters_are_explained(bad, message, pumps):
    with pytest.raises(hw.InputError, match=message):
        hw.MeanShiftRegression(**bad).fit(pumps(60))


@pytest.mark.parametrize("n_values", [0, 2])
def test_a_target_with_next_to_no_values_is_refused(n_values, rng):
    table = plane(rng)
    table[n_values:, 2] = np.nan
    with pytest.raises(hw.InputError, match="'x2' has too few values"):
        hw.MeanShiftRegression(2).fit(table)
