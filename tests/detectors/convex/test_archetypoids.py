from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import nnls
from sklearn.exceptions import ConvergenceWarning

import hullwatch as hw


def naive_loss(X, rows, loss):
    """A heavy extra equation makes SciPy's non-negative weights sum to one."""
    vertices = np.vstack([X[list(rows)].T, np.full(len(rows), 1e5)])
    norms = np.array([nnls(vertices, np.append(x, 1e5))[1] for x in X])
    if loss == "squared":
        return np.square(norms).sum()
    c = np.quantile(norms[norms > 1e-6], 0.8, method="lower")
    return np.where(norms <= c, c**2 / 6 * (1 - (1 - (norms / c) ** 2) ** 3), c**2 / 6).sum()


@pytest.mark.parametrize("loss", ["squared", "bisquare"])
@pytest.mark.parametrize("seed", range(4))
def test_no_swap_improves_and_exhaustive_search_is_a_lower_bound(loss, seed):
    X = np.random.default_rng(seed).normal(size=(12, 4))
    model = hw.Archetypoids(3, loss=loss, n_candidates=None, scale=False).fit(X)
    losses = {frozenset(rows): naive_loss(X, rows, loss) for rows in combinations(range(12), 3)}
    chosen = frozenset(model.support_.tolist())
    assert model.converged_
    assert model.objective_ == pytest.approx(losses[chosen], rel=1e-6)
    assert all(losses[chosen] <= value for rows, value in losses.items() if len(rows & chosen) == 2)
    assert losses[chosen] <= 1.5 * min(losses.values())
    np.testing.assert_allclose(model.archetypes_, X[model.support_])


def test_a_shortlist_loses_little_to_trying_every_row(rng):
    ratios = []
    for X in rng.lognormal(0, 0.5, size=(6, 300, 6)):
        short, full = (hw.Archetypoids(4, n_candidates=m).fit(X).objective_ for m in (20, None))
        ratios.append(short / full)
    assert np.mean(ratios) < 1.02


def test_the_bisquare_loss_ignores_an_outlier_that_squares_adopt(rng):
    X = rng.uniform(0, 1, (80, 1)) * [1, 1, 0] + rng.normal(0, 0.01, (80, 3))
    X[9] = [0, 0, 8]
    assert 9 in hw.Archetypoids(2, scale=False).fit(X).support_
    assert hw.Archetypoids(2, loss="bisquare", scale=False).fit(X).training_scores_.argmax() == 9


def test_every_row_may_be_an_archetypoid(rng):
    model = hw.Archetypoids(5).fit(rng.normal(size=(5, 8)))
    assert sorted(model.support_) == [0, 1, 2, 3, 4]
    assert model.objective_ == pytest.approx(0, abs=1e-9)


def test_stopping_short_warns(rng):
    with pytest.warns(ConvergenceWarning):
        model = hw.Archetypoids(8, max_iter=1).fit(rng.normal(size=(100, 20)))
    assert not model.converged_


def test_trying_every_swap_has_a_size_limit(rng):
    with pytest.raises(hw.InputError, match=r"limited to 10,000 rows.*Archetypes"):
        hw.Archetypoids(2, n_candidates=None).fit(rng.normal(size=(10_001, 2)))


@pytest.mark.parametrize("bad", [{"loss": "l1"}, {"quantile": 1}, {"n_candidates": 0}])
def test_bad_parameters_are_named(bad, rng):
    with pytest.raises(hw.InputError, match=next(iter(bad))):
        hw.Archetypoids(**bad).fit(rng.normal(size=(40, 3)))
