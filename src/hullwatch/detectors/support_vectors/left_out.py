"""Scores of training rows as if each were left out, from the span estimate.

Chapelle and Vapnik (1999): if the free vectors stay free, they take over the weight that a point
gives up, in the proportions that come closest to it. Its excess then grows by twice that weight
times its squared distance from their affine hull, which is its span.
"""

import numpy as np

from hullwatch.numerics.enclosing_ball import Solution
from hullwatch.numerics.threads import map_rows

MOST_FREE = 1500  # beyond this many, only the heaviest take over, and scores come out too high
_RIDGE = 1e-8


def left_out_excess(solution: Solution, places: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """For rows that lie at the points `places`, and add `bounds` to those points' upper bounds."""
    excess = solution.excess[places]
    # Other copies of a row take over its weight, as far as they have room.
    lost = solution.alpha[places] - (solution.program.upper[places] - bounds)
    rows = np.flatnonzero(lost > 1e-9 * bounds)
    if len(rows):
        spans, lifts = _spans(solution, places[rows])
        # The ceiling rises as weight moves. Scores are put back in terms of the present one.
        rise = np.maximum(1 + 2 * lost[rows] * lifts / solution.ball.ceiling, 0.5)
        excess[rows] = (excess[rows] + 2 * lost[rows] * spans) / rise
    return excess


def _spans(solution: Solution, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Squared spans, and how far the kernel sum on the surface rises for each unit of weight."""
    space, points = solution.program.space, solution.program.points
    free = np.flatnonzero(solution.free)
    if len(free) < 2:  # nothing to take over: the weight goes to the centre
        return np.abs(solution.excess[places] + solution.ball.squared_radius), np.zeros(len(places))
    free = np.sort(free[np.argsort(-np.abs(solution.alpha[free]))[:MOST_FREE]])
    basis = points[free]
    K = space.matrix(basis, basis)
    unit = K.trace() / len(K) or 1.0
    bordered = np.pad(K / unit + _RIDGE * np.eye(len(K)), (0, 1), constant_values=1.0)
    bordered[-1, -1] = 0.0
    inverse = np.linalg.inv(bordered)

    def project(block: np.ndarray) -> np.ndarray:
        sides = np.pad(space.matrix(block, basis) / unit, ((0, 0), (0, 1)), constant_values=1.0)
        shares = sides @ inverse
        spans = space.diagonal(block) / unit - np.einsum("ij,ij->i", shares, sides)
        return np.column_stack([spans, -shares[:, -1]])

    found, member = np.empty((len(places), 2)), np.isin(places, free)
    found[~member] = map_rows(project, points[places[~member]])
    at = free.searchsorted(places[member])
    found[member] = np.column_stack([np.ones(len(at)), inverse[-1, at]]) / inverse[at, at, None]
    return unit * np.maximum(found[:, 0], 0), unit * found[:, 1]
