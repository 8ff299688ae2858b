"""The solvers behind the density ratios, against CVXPY and explicit refits."""

import cvxpy as cp
import numpy as np
import pytest

from hullwatch.numerics.least_squares_ratio import left_out_losses, moments
from hullwatch.numerics.logistic import Logistic
from hullwatch.numerics.mean_matching import MeanMatching
from hullwatch.numerics.mixing_weights import mixing_weights
from hullwatch.numerics.network_logistic import NetworkLogistic
from hullwatch.numerics.nonnegative_qp import nonnegative_qp
from hullwatch.numerics.ratio_trees import RatioTrees


@pytest.fixture(params=["plain", "repeated", "identical", "apart"])
def samples(request, rng):
    top, bottom = rng.normal(size=(30, 3)), 1.5 * rng.normal(size=(24, 3))
    return {
        "plain": (top, bottom),
        "repeated": (np.tile(top[:5], (6, 1)), np.tile(top[2:8], (4, 1))),
        "identical": (np.ones_like(top), np.ones_like(bottom)),
        "apart": (top, bottom + 3),
    }[request.param]


def kernel(X, Y):
    return np.exp(-np.square(X[:, None] - Y).sum(axis=2) / 4)


def assert_optimal(solve, cost, constraints=()):
    """`solve(max_iter)` reaches CVXPY's optimum, and its gap is a true bound on the way there."""
    best = cp.Problem(cp.Minimize(cost), list(constraints)).solve(solver="CLARABEL")
    optimum, early = solve(100_000), solve(1)
    assert optimum.converged
    assert optimum.objective == pytest.approx(best, rel=1e-5, abs=1e-7)
    assert early.objective - best <= early.gap + 1e-6 * (1 + abs(best))
    cost.variables()[0].value = optimum.x
    assert cost.value == pytest.approx(optimum.objective, rel=1e-7, abs=1e-9)
    assert all(np.max(constraint.violation()) < 1e-8 for constraint in constraints)


@pytest.mark.parametrize(("penalty", "ridge"), [(0, 1e-6), (0.05, 1e-3), (2, 1e-3)])
def test_nonnegative_qp(samples, penalty, ridge):
    H, h = moments(*(kernel(X, samples[0][:15]) for X in samples))
    x = cp.Variable(15, nonneg=True)
    cost = cp.quad_form(x, cp.psd_wrap(H + ridge * np.eye(15))) / 2 - (h - penalty) @ x
    assert_optimal(lambda max_iter: nonnegative_qp(H, h - penalty, ridge, max_iter), cost)


def test_nonnegative_qp_meets_its_conditions_at_any_rank(rng):
    for _ in range(200):
        A = rng.normal(size=(rng.integers(1, 30), 20))
        H, h = A.T @ A, rng.normal(size=20)
        x = nonnegative_qp(H, h, 1e-3).x
        gradient = H @ x + 1e-3 * x - h
        assert x.min() >= 0
        assert np.abs(np.minimum(x, gradient)).max() < 1e-7


def test_mixing_weights(samples):
    top, bottom = (kernel(X, samples[0][:15]) for X in samples)
    likelihoods = top / bottom.mean(axis=0)
    x = cp.Variable(15, nonneg=True)
    cost = -cp.mean(cp.log(likelihoods @ x))
    assert_optimal(lambda most: mixing_weights(likelihoods, 1e-7, most), cost, [cp.sum(x) == 1])


def test_logistic(samples):
    labels = np.repeat([1.0, -1.0], [30, 24])
    signed = labels[:, None] * kernel(np.vstack(samples), samples[0][:15])
    x = cp.Variable(15)
    cost = cp.mean(cp.logistic(-signed @ x - 0.2 * labels)) + 1e-3 * cp.sum_squares(x) / 2
    assert_optimal(lambda most: Logistic(signed, 0.2 * labels).solve(1e-3, 1e-9, most), cost)


def test_logistic_left_out_loss_is_close_to_refits(rng):
    signed, shifts = rng.normal(0.2, 1, (120, 10)), np.zeros(120)
    margins = [
        signed[i] @ Logistic(np.delete(signed, i, 0), shifts[1:]).solve(0.01, 1e-10, 50).x
        for i in range(120)
    ]
    whole = Logistic(signed, shifts)
    estimate = whole.left_out_loss(whole.solve(0.01, 1e-10, 50).x, 0.01)
    assert estimate == pytest.approx(np.logaddexp(0, -np.array(margins)).mean(), rel=0.01)


@pytest.mark.parametrize(
    ("ridge", "most", "slack"), [(0, 1000, 0.8), (0.3, 1000, 0.8), (0, 1.5, 0), (0.1, 1, 0.01)]
)
def test_mean_matching(samples, ridge, most, slack):
    top, bottom = samples
    K, target = kernel(bottom, bottom), 24 * kernel(bottom, top).mean(axis=1)
    x = cp.Variable(24, nonneg=True)
    cost = cp.quad_form(x, cp.psd_wrap(K + ridge * np.eye(24))) / 2 - target @ x
    limits = [x <= most, cp.mean(x) <= 1 + slack, cp.mean(x) >= 1 - slack]
    program = MeanMatching(K, target, ridge, most, slack)
    assert_optimal(lambda max_iter: program.solve(1e-7, max_iter), cost, limits)


@pytest.mark.parametrize(("fusion", "sparsity"), [(0.1, 1), (0, 1), (2, 0.05)])
def test_network_logistic(samples, rng, fusion, sparsity):
    signed = np.vstack([samples[0][:10], -samples[1][:10]])
    edges = np.array([rng.choice(19, 2, replace=False) for _ in range(50)])  # the last is alone
    strengths = fusion * rng.random(50)
    W = cp.Variable((20, 3))
    cost = (
        cp.sum(cp.logistic(-cp.sum(cp.multiply(W, signed), axis=1)))
        + strengths @ cp.norm(W[edges[:, 0]] - W[edges[:, 1]], axis=1)
        + sparsity * cp.sum(cp.square(cp.sum(cp.abs(W), axis=1)))
    )
    program = NetworkLogistic(signed, edges, strengths, sparsity)
    assert_optimal(lambda max_iter: program.solve(1e-6, max_iter), cost)


@pytest.mark.parametrize("alpha", [0, 0.3])
@pytest.mark.parametrize("clip", [True, False])
def test_closed_form_leave_one_out_equals_refits(samples, alpha, clip):
    top, bottom = (kernel(X, samples[0][:15]) for X in samples)

    def refit(i, penalty):
        u, v = np.delete(top, i, 0), np.delete(bottom, i, 0)
        H = alpha * u.T @ u / len(u) + (1 - alpha) * v.T @ v / len(v)
        x = np.linalg.solve(H + penalty * np.eye(15), u.mean(axis=0))
        x = np.maximum(x, 0) if clip else x
        return (alpha * (top[i] @ x) ** 2 + (1 - alpha) * (bottom[i] @ x) ** 2) / 2 - top[i] @ x

    expected = [np.mean([refit(i, penalty) for i in range(24)]) for penalty in (0.01, 1)]
    np.testing.assert_allclose(left_out_losses(top, bottom, alpha, [0.01, 1], clip), expected)


def test_trees_reach_the_ratio_of_frequencies(rng):
    cells = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    p, q = np.array([40, 30, 20, 10]), np.array([10, 20, 30, 40])
    trees = RatioTrees.grow(cells.repeat(p, 0), cells.repeat(q, 0), 300, 3, 0.5, 0.01, 0.2, rng)
    np.testing.assert_allclose(np.exp(trees.log_ratio(cells)), p / (0.2 * p + 0.8 * q), rtol=1e-4)


def test_trees_refuse_arrays_that_would_read_out_of_bounds():
    features, cuts = np.array([[0, 5]]), np.zeros((1, 2))
    with pytest.raises(ValueError, match="do not fit"):
        RatioTrees(features, cuts, np.zeros((1, 3)))
    with pytest.raises(ValueError, match="every column"):
        RatioTrees(features, cuts, np.zeros((1, 4))).log_ratio(np.zeros((2, 5)))
