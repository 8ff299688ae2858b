import cvxpy as cp
import numpy as np
import pytest

from hullwatch.numerics.enclosing_ball import Program, solve
from hullwatch.numerics.kernel_space import KernelSpace

SHAPES = {
    "cloud": lambda rng: rng.normal(size=(40, 3)),
    "repeated": lambda rng: rng.integers(2, size=(40, 3)).astype(float),
    "collinear": lambda rng: rng.normal(size=(40, 1)) * [1.0, 2.0, -1.0],
    "identical": lambda rng: np.ones((40, 3)),
    "wide": lambda rng: rng.normal(size=(12, 30)) / 3,
}


def make_program(rng, X, kind, nu, n_outside, exact=True):
    weights = rng.uniform(0.2, 1, len(X)) * (np.arange(len(X)) >= n_outside)
    space = KernelSpace(kind, np.zeros(X.shape[1]), gamma=0.5, degree=2, coef0=1.0, exact=exact)
    return Program(space, X, np.where(weights > 0, 0, -0.2), weights / (nu * weights.sum()))


@pytest.mark.parametrize(("nu", "n_outside"), [(0.01, 0), (0.3, 0), (1.0, 0), (0.2, 3)])
@pytest.mark.parametrize("kind", ["gaussian", "linear", "polynomial"])
@pytest.mark.parametrize("shape", SHAPES)
def test_objective_matches_cvxpy(rng, shape, kind, nu, n_outside):
    program = make_program(rng, SHAPES[shape](rng), kind, nu, n_outside)
    K = program.space.matrix(program.points, program.points)
    a = cp.Variable(len(K))
    best = cp.Problem(
        cp.Maximize(K.diagonal() @ a - cp.quad_form(a, cp.psd_wrap(K))),
        [cp.sum(a) == 1, a >= program.lower, a <= program.upper],
    ).solve(cp.CLARABEL)
    solution = solve(program, 1e-6, 10**6)
    assert solution.converged
    assert solution.objective == pytest.approx(best, rel=1e-5, abs=1e-7)
    assert -1e-12 <= solution.duality_gap <= 1e-5 * abs(best) + 1e-9


@pytest.mark.parametrize(
    ("kind", "exact"), [("gaussian", True), ("gaussian", False), ("linear", True)]
)
@pytest.mark.parametrize("nu", [0.002, 0.5, 1.0])
def test_nested_working_sets_close_the_duality_gap(rng, kind, exact, nu):
    """The primal value of the returned ball is recomputed here, and bounds the optimum."""
    program = make_program(rng, rng.standard_t(4, size=(3000, 3)), kind, nu, 10, exact)
    solution = solve(program, 1e-6, 10**7)
    alpha, K = solution.alpha, program.space.matrix(program.points, program.points)
    assert alpha.sum() == pytest.approx(1, abs=1e-10)
    assert ((program.lower <= alpha) & (alpha <= program.upper)).all()
    centre_norm, squared_radius = alpha @ K @ alpha, solution.ball.squared_radius
    excess = K.diagonal() - 2 * K @ alpha + centre_norm - squared_radius
    primal = squared_radius + np.maximum(program.upper * excess, program.lower * excess).sum()
    assert primal == pytest.approx(K.diagonal() @ alpha - centre_norm, rel=1e-6)
    assert primal == pytest.approx(solution.objective, rel=1e-6)


def test_the_first_guess_does_not_change_the_optimum(rng):
    program = make_program(rng, rng.normal(size=(900, 4)), "gaussian", 0.2, 0)
    other = solve(make_program(rng, program.points, "gaussian", 0.6, 30), 1e-3, 10**7)
    cold = solve(program, 1e-9, 10**7)
    for start in (other, other.ball):
        warm = solve(program, 1e-9, 10**7, start)
        np.testing.assert_allclose(warm.excess, cold.excess, atol=1e-8)
