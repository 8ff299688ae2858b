import cvxpy as cp
import numpy as np

from hullwatch.numerics.reconstruction import reconstruction_error


def test_error_is_the_optimum_of_its_program(rng):
    points, queries = rng.normal(size=(30, 4)), rng.normal(size=(3, 4))
    rows = np.array([rng.permutation(30)[:6] for _ in queries])
    found = reconstruction_error(queries, points, rows, 0.1)
    for query, neighbours, error in zip(queries, points[rows], found, strict=True):
        w, ridge = cp.Variable(6), 0.1**2 + 0.01 * np.square(neighbours - query).sum()
        cost = cp.sum_squares(w @ neighbours - query) + ridge * cp.sum_squares(w)
        assert np.isclose(error**2, cp.Problem(cp.Minimize(cost), [cp.sum(w) == 1]).solve())
