"""The smallest soft ball around points in the space of a kernel: the program behind SVDD.

    maximise  sum_i a_i K_ii - a'K a    subject to  sum(a) = 1,  lower <= a <= upper

The centre is sum_i a_i phi(x_i). The gradient, K_ii - 2 (K a)_i, is a point's squared distance
from the centre less |centre|^2. At the optimum it has one `level` at all points strictly between
their bounds; points above that level are at their upper bound, and those below at their lower.
"""

from dataclasses import dataclass, replace

import numpy as np

from hullwatch.numerics.kernel_space import KernelSpace
from hullwatch.numerics.smo import minimal_optimisation

_FEWEST_DENSE, _MOST_DENSE = 512, 2048  # points, whose kernel matrix is held whole
_NARROWING = 4  # a working set is this many times smaller than the set that it is drawn from
_THINNING = 8  # the first guess comes from one point in so many
_PROGRESS = 0.03  # a working set is solved until its violation has fallen to this share
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Ball:
    space: KernelSpace
    vectors: np.ndarray
    weights: np.ndarray
    level: float
    centre_norm: float  # squared
    thickness: float  # of the surface, in squared distance: the solver's tolerance

    def __post_init__(self) -> None:
        if self.vectors.shape != (*self.weights.shape, len(self.space.origin)):
            raise ValueError("the support vectors do not fit their weights and kernel")

    @property
    def squared_radius(self) -> float:
        return self.level + self.centre_norm

    @property
    def ceiling(self) -> float:
        """The `excess` of a point that is far from every vector."""
        return 1 - self.level if self.space.kind == "gaussian" else np.inf

    def excess(self, points: np.ndarray) -> np.ndarray:
        """Squared distance from the centre less the squared radius: exactly 0 on the surface."""
        return self.excess_at(_gradient(self.space, points, self.vectors, self.weights))

    def excess_at(self, gradient: np.ndarray) -> np.ndarray:
        excess = gradient - self.level
        return np.where(np.abs(excess) <= self.thickness, 0.0, excess)


@dataclass(frozen=True, eq=False)
class Program:
    """A negative `lower` bound, with an `upper` of zero, marks a point to be kept outside."""

    space: KernelSpace
    points: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Program":
        return Program(self.space, self.points[rows], self.lower[rows], self.upper[rows])


@dataclass(frozen=True, eq=False)
class Solution:
    program: Program
    ball: Ball
    alpha: np.ndarray
    excess: np.ndarray
    free: np.ndarray  # which points are strictly between their bounds
    objective: float
    scale: float  # on which scores differ
    duality_gap: float
    steps: int
    converged: bool


def solve(
    program: Program, tol: float, max_steps: int, start: Solution | Ball | None = None
) -> Solution:
    """`start` may be a solution on the same points under other bounds, or any similar ball.

    `tol` bounds the violation of the optimality conditions, as a share of the scores' own scale.

    >>> points = np.array([[-1.0, 0.0], [1.0, 0.0], [0.0, 0.5]])
    >>> program = Program(KernelSpace("linear", np.zeros(2)), points, np.zeros(3), np.ones(3))
    >>> solution = solve(program, tol=1e-9, max_steps=100)
    >>> solution.alpha, solution.ball.squared_radius
    (array([0.5, 0.5, 0. ]), 1.0)
    """
    space, points = program.space, program.points
    alpha = _first_weights(program, start, max_steps)
    gradient = _gradient(space, points, points[alpha != 0], alpha[alpha != 0])
    diagonal, steps = space.diagonal(points), 0
    on_sphere = np.ptp(diagonal) <= 1e-9 * diagonal[0]
    while True:  # the scale is known only once the solution is, so it may take a second pass
        objective, centre_norm = _objective_and_centre_norm(alpha, gradient, diagonal)
        # On a sphere, as under a narrow Gaussian, distances differ by only about |centre|^2.
        scale = abs(min(objective, centre_norm) if on_sphere else objective)
        tolerance = max(tol * scale, 100 * _ROUNDING * float(np.abs(alpha * diagonal).sum()))
        converged = _violation(program, alpha, gradient) <= tolerance
        if converged or steps >= max_steps:
            break
        steps += _ascend(program, alpha, gradient, tolerance / 2, max_steps - steps) or 1

    margin = _ROUNDING + 1e-9 * (program.upper - program.lower)
    rises, falls = alpha < program.upper - margin, alpha > program.lower + margin
    level = _level(gradient, rises, falls)
    ball = Ball(space, points[alpha != 0], alpha[alpha != 0], level, centre_norm, tolerance)
    excess = gradient - level
    gap = np.sum((np.where(excess > 0, program.upper, program.lower) - alpha) * excess)
    return Solution(
        program=program,
        ball=ball,
        alpha=alpha,
        excess=ball.excess_at(gradient),
        free=rises & falls,
        objective=objective,
        scale=scale,
        duality_gap=float(gap),
        steps=steps,
        converged=converged,
    )


def _ascend(
    program: Program, alpha: np.ndarray, gradient: np.ndarray, tolerance: float, max_steps: int
) -> int:
    """Improve `alpha` and its `gradient` in place, and count the steps.

    Working sets are nested, so that most updates of the gradient touch only the points near the
    surface, and the rest catch up once for many steps.
    """
    space, points = program.space, program.points
    if len(alpha) <= _dense_size(program, alpha):
        K = space.matrix(points, points)
        return minimal_optimisation(
            K, program.lower, program.upper, alpha, gradient, tolerance, max_steps
        )
    steps = 0
    while steps < max_steps and (violation := _violation(program, alpha, gradient)) > tolerance:
        size = max(_dense_size(program, alpha), len(alpha) // _NARROWING)
        rows = _working_set(program, alpha, gradient, size)
        moved, goal = alpha[rows], max(tolerance / 2, _PROGRESS * violation)
        steps += _ascend(program[rows], moved, gradient[rows], goal, max_steps - steps) or 1
        change = moved - alpha[rows]
        alpha[rows] = moved
        gradient -= 2 * space.sums(points, points[rows[change != 0]], change[change != 0])
    return steps


def _dense_size(program: Program, alpha: np.ndarray) -> int:
    """Room for all the free points, as those converge slowly unless they are solved together."""
    n_free = int(np.count_nonzero((program.lower < alpha) & (alpha < program.upper)))
    return min(_FEWEST_DENSE + 3 * n_free // 2, _MOST_DENSE)


def _working_set(
    program: Program, alpha: np.ndarray, gradient: np.ndarray, size: int
) -> np.ndarray:
    """The free points if they fit, and the points keenest to lose weight and to gain it."""
    chosen = (program.lower < alpha) & (alpha < program.upper)
    if chosen.sum() > 0.9 * size:
        chosen[:] = False
    for able, sign in ((alpha > program.lower, 1), (alpha < program.upper, -1)):
        rows = np.flatnonzero(able & ~chosen)
        count = (size - int(chosen.sum())) // (2 if sign > 0 else 1)
        if len(rows) > count:
            rows = rows[np.argpartition(sign * gradient[rows], count)[:count]]
        chosen[rows] = True
    return np.flatnonzero(chosen)


def _first_weights(program: Program, start: Solution | Ball | None, max_steps: int) -> np.ndarray:
    """Pour a weight of 1 into the points, each up to its bound, from the remotest inwards."""
    alpha = np.zeros(len(program.points))
    if isinstance(start, Solution):
        alpha, remoteness = np.clip(start.alpha, program.lower, program.upper), start.excess
        alpha /= max(alpha.sum(), 1)
    else:
        remoteness = (
            start.excess(program.points) if start else _guess_remoteness(program, max_steps)
        )
    order = np.argsort(-remoteness)
    room = np.where(program.upper > 0, program.upper - alpha, 0)[order]
    alpha[order] += np.clip(1 - alpha.sum() - (room.cumsum() - room), 0, room)
    return np.where(np.abs(alpha) > _ROUNDING * program.upper, np.minimum(alpha, program.upper), 0)


def _guess_remoteness(program: Program, max_steps: int) -> np.ndarray:
    """Distances from the ball of a thinned sample or, among few points, from their mean."""
    inside = np.flatnonzero(program.upper > 0)
    few = len(inside) <= 2 * _FEWEST_DENSE
    sample = program[inside[:: len(inside) // 128 + 1 if few else _THINNING]]
    shares = sample.upper / sample.upper.sum()
    if few:
        return _gradient(program.space, program.points, sample.points, shares)
    sample = replace(sample, upper=shares * program.upper.sum())
    return solve(sample, 1e-2, max_steps).ball.excess(program.points)


def _gradient(
    space: KernelSpace, points: np.ndarray, vectors: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    return space.diagonal(points) - 2 * space.sums(points, vectors, weights)


def _violation(program: Program, alpha: np.ndarray, gradient: np.ndarray) -> float:
    highest = np.where(alpha < program.upper, gradient, -np.inf).max()
    return float(highest - np.where(alpha > program.lower, gradient, np.inf).min())


def _objective_and_centre_norm(
    alpha: np.ndarray, gradient: np.ndarray, diagonal: np.ndarray
) -> tuple[float, float]:
    linear, slope = float(np.sum(alpha * diagonal)), float(np.sum(alpha * gradient))
    return (linear + slope) / 2, (linear - slope) / 2


def _level(gradient: np.ndarray, rises: np.ndarray, falls: np.ndarray) -> float:
    """The gradient of the free points; with none, the middle of the range that is optimal."""
    if (free := rises & falls).any():
        return float(gradient[free].mean())
    inner = [gradient[rises].max()] if rises.any() else []
    outer = [gradient[falls].min()] if falls.any() else []
    return float(np.mean(inner + outer))
