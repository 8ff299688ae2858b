import cvxpy as cp
import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from hullwatch.numerics.top_weights import top_weights


def problem(seed, k, m, n=200):
    rng = np.random.default_rng(seed)
    mixing = np.eye(k) + 0.3 * rng.normal(size=(k, k))
    lifted = rng.normal(size=(m, k)) + rng.uniform(0, 2.5, k)
    return rng.normal(size=(n, k)) @ mixing, lifted @ mixing, rng.dirichlet(np.full(k, 3))


def assert_optimal(others, anomalies, prior):
    w, n_top, m = cp.Variable(len(prior), nonneg=True), len(others) // 10, len(anomalies)
    bar = cp.sum_largest(others @ w, n_top) / n_top
    cost = (cp.sum(cp.pos(1 + bar - anomalies @ w)) + 0.5 * cp.sum(cp.rel_entr(w, prior))) / m
    optimum = cp.Problem(cp.Minimize(cost), [cp.sum(w) == 1]).solve(
        cp.CLARABEL, max_step_fraction=0.8
    )
    fit = top_weights(others, anomalies, prior)
    w.value = fit.weights
    assert fit.converged
    assert fit.weights.sum() == pytest.approx(1)
    assert fit.objective == pytest.approx(cost.value, abs=1e-12)
    assert fit.objective == pytest.approx(optimum, rel=1e-5, abs=1e-7)
    assert fit.objective - fit.duality_gap <= optimum + 1e-7


@pytest.mark.parametrize(("k", "m"), [(1, 5), (2, 1), (3, 10), (5, 3), (8, 40), (12, 200)])
@pytest.mark.parametrize("seed", range(2))
def test_the_objective_is_cvxpys(seed, k, m):
    assert_optimal(*problem(seed, k, m))


@pytest.mark.parametrize("kind", ["twin columns", "constant column", "ties", "all equal", "easy"])
def test_degenerate_problems(kind):
    others, anomalies, prior = problem(0, 4, 12)
    change = {
        "twin columns": lambda scores: scores[:, [0, 0, 1, 1]],
        "constant column": lambda scores: scores * [0, 1, 1, 1],
        "ties": np.round,
        "all equal": np.zeros_like,
        "easy": lambda scores: scores + 50 * (scores is anomalies),
    }[kind]
    assert_optimal(change(others), change(anomalies), prior)


def test_labels_outweigh_the_prior_as_they_grow(rng):
    others, lifted = rng.normal(size=(2000, 4)), np.array([[0, 0, 1.5, 0]])
    few, many = (top_weights(others, lifted.repeat(m, axis=0)).weights[2] for m in (1, 30))
    assert 0.25 < few < many
    assert many > 0.7


def test_a_column_with_no_prior_gets_no_weight(rng):
    others = rng.normal(size=(300, 3))
    fit = top_weights(others, others[:20] + np.array([5, 0, 0]), np.array([0.0, 1, 1]))
    assert fit.converged
    assert fit.weights[0] == 0


def test_stopping_short_is_reported():
    with pytest.warns(ConvergenceWarning):
        fit = top_weights(*problem(0, 8, 40), max_iter=2)
    assert not fit.converged
    assert fit.duality_gap > 1e-4
