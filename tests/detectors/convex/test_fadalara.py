import numpy as np
import pytest
from scipy.interpolate import make_lsq_spline

import hullwatch as hw
from hullwatch.detectors.convex.curves import adjusted_fence, medcouple, outside_boxplots

GRID = np.linspace(0, 1, 40)


def curves(rng, n):
    shapes = np.array([np.sin(6 * GRID), np.cos(6 * GRID) + 2, 2 * GRID - 2])
    return rng.dirichlet(np.ones(3), n) @ shapes + rng.normal(0, 0.02, (n, len(GRID)))


def test_cleaning_takes_a_lasting_offset_or_one_extreme_point():
    X = np.tile(np.linspace(-1, 1, 101)[:, None], 10)  # quartiles near -0.5 and 0.5
    X[100, :9], X[99, :8], X[98, 0], X[97, 0] = 2.1, 2.1, 3.6, 3.4
    assert np.flatnonzero(outside_boxplots(X)).tolist() == [98, 100]


def test_cleaning_never_takes_most_curves(rng):
    assert 0.4 < outside_boxplots(rng.standard_cauchy((100, 200))).mean() <= 0.5


def test_cleaning_takes_size_outliers_and_the_fence_takes_shape_outliers(rng):
    X = curves(rng, 300)
    X[3] += 6
    X[8] += 0.3 * np.sin(40 * GRID)
    model = hw.FADALARA(3, scale=False).fit(X)
    assert model.cleaned_.tolist() == [3]
    assert {3, 8} <= set(model.outliers_)
    assert np.argsort(-model.training_scores_)[:2].tolist() == [3, 8]
    assert not hw.FADALARA(3, clean=False).fit(X).cleaned_.size


def test_one_subsample_of_every_row_is_the_unsampled_fit(rng):
    X = curves(rng, 150)
    sampled = hw.FADALARA(3, clean=False, subsample_size=150).fit(X)
    assert np.array_equal(sampled.support_, hw.Archetypoids(3, loss="bisquare").fit(X).support_)


def test_more_subsamples_only_lower_the_loss_on_all_rows(rng):
    X = curves(rng, 600)
    models = [hw.FADALARA(3, subsample_size=30, max_subsamples=m).fit(X) for m in (1, 4, 30)]
    one, four, every = (model.objective_ for model in models)
    assert one >= four >= every
    assert every < 0.95 * one
    assert every < 1.2 * hw.Archetypoids(3, loss="bisquare").fit(X).objective_


@pytest.mark.parametrize("n_basis", [None, 15])
def test_importances_point_to_the_variable_and_the_curve(n_basis, rng, tmp_path):
    first = curves(rng, 80)
    X = np.hstack([first, -first, first[:, ::-1]])
    X[5, 40:80] += 0.5 * np.sin(20 * GRID)
    hw.FADALARA(3, n_variables=3, n_basis=n_basis, scale=False).fit(X).save(tmp_path / "m.hw")
    local, marginal = hw.load(tmp_path / "m.hw").importances(X)
    np.testing.assert_allclose(local.sum(axis=1), 1)
    np.testing.assert_allclose(marginal.sum(axis=0), 1)
    assert local[5, 1] > 0.9
    assert marginal[:, 1].argmax() == 5


def test_a_basis_is_the_same_as_smoothing_first(rng):
    X = curves(rng, 60)
    smooth = make_lsq_spline(GRID, X.T, np.r_[0, 0, 0, np.linspace(0, 1, 8), 1, 1, 1])(GRID).T
    ours = hw.FADALARA(3, n_basis=10, scale=False).fit(X)
    plain = hw.FADALARA(3, scale=False).fit(smooth)
    np.testing.assert_allclose(ours.training_scores_, plain.training_scores_, atol=1e-9)
    np.testing.assert_allclose(ours.archetypes_, smooth[ours.support_], atol=1e-9)


def test_the_medcouple_follows_its_definition(rng):
    values = rng.lognormal(size=40)
    m = np.median(values)
    pairs = [(b + a - 2 * m) / (b - a) for a in values for b in values if a < m < b]
    assert medcouple(values) == pytest.approx(np.median(pairs))
    tied = rng.poisson(2, 41).astype(float)
    assert medcouple(-tied) == pytest.approx(-medcouple(tied))
    assert medcouple(np.ones(9)) == 0
    assert medcouple(rng.exponential(size=100_000)) == pytest.approx(1 / 3, abs=0.01)


def test_the_fence_is_tukeys_until_there_is_skew():
    assert adjusted_fence(np.arange(9.0)) == 6 + 1.5 * 4
    skewed = np.array([1.0, 2, 3, 7, 15])
    assert adjusted_fence(skewed) == pytest.approx(7 + 1.5 * np.exp(3 * 0.6) * 5)
    assert adjusted_fence(-skewed) == pytest.approx(-2 + 1.5 * np.exp(4 * -0.6) * 5)


@pytest.mark.parametrize(
    "bad",
    [{"n_variables": 3}, {"n_basis": 3}, {"n_basis": 41}, {"subsample_size": 2}, {"clean": "no"}],
)
def test_bad_parameters_are_named(bad, rng):
    with pytest.raises(hw.InputError, match=next(iter(bad))):
        hw.FADALARA(**bad).fit(curves(rng, 40))


def test_categories_are_no_part_of_a_curve(pumps):
    with pytest.raises(hw.InputError, match="curves must be numbers"):
        hw.FADALARA(n_basis=4).fit(pumps(50))
