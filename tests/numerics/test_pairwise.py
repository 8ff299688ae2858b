"""The engine against the whole distance matrix."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from hullwatch.numerics.pairwise import PointIndex

SHAPES = {
    "few columns": lambda rng: rng.normal(size=(2600, 2)),
    "many columns": lambda rng: rng.normal(size=(1300, 70)),
    "lattice": lambda rng: rng.integers(4, size=(2400, 3)).astype(float),
    "far from zero": lambda rng: 1.7e9 + rng.normal(size=(1200, 4)),
    "tiny": lambda rng: 1e-30 * rng.normal(size=(1200, 4)),
    "one wild point": lambda rng: np.vstack([rng.normal(size=(1200, 4)), np.full(4, 1e30)]),
    "tight clusters": lambda rng: (
        1e3 * rng.integers(2, size=(1500, 5)) + 1e-3 * rng.random((1500, 5))
    ),
    "less than a leaf": lambda rng: rng.normal(size=(40, 3)),
}


@pytest.fixture(params=SHAPES)
def points(request, rng):
    return SHAPES[request.param](rng)


@pytest.fixture(params=["new", "own"])
def case(request, points):
    """An index, queries, and the distances between them."""
    if request.param == "own":
        return PointIndex(points), None, cdist(points, points) + np.diag([np.inf] * len(points))
    queries = np.vstack([points[:20], 1e6 * points[20:25]])
    return PointIndex(points[10:]), queries, cdist(queries, points[10:])


@pytest.mark.parametrize("k", [1, 7, 29])
def test_neighbours_are_exact(case, k):
    index, queries, distances = case
    found, rows = index.nearest(queries, k)
    np.testing.assert_allclose(found, np.sort(distances)[:, :k], rtol=1e-12)
    np.testing.assert_allclose(np.take_along_axis(distances, rows, 1), found, rtol=1e-12)
    assert all(len(set(row)) == k for row in rows)


def test_more_neighbours_than_a_leaf_holds(rng):
    points = rng.normal(size=(900, 3))
    found = PointIndex(points).nearest(points[:5], 700)[0]
    np.testing.assert_allclose(found, np.sort(cdist(points[:5], points))[:, :700], rtol=1e-12)


def test_ties_go_to_the_earlier_row():
    points = np.array([[1.0, 0], [0, 1], [-1, 0], [0, -1]] * 200)
    assert sorted(PointIndex(points).nearest(np.zeros((1, 2)), 3)[1][0]) == [0, 1, 2]


@pytest.mark.parametrize("share", [0.01, 0.4])
def test_radius_counts_are_exact(case, share):
    index, queries, distances = case
    radius = np.quantile(distances, share, method="lower") * (1 + 1e-12)
    assert np.array_equal(index.count_within(queries, radius), (distances <= radius).sum(axis=1))


def test_a_point_on_the_radius_is_within_it():
    assert PointIndex(np.array([[0.0, 0], [3, 4]])).count_within(None, 5.0).tolist() == [1, 1]


LOG_KERNELS = {
    "gaussian": lambda u: -(u**2) / 2,
    "exponential": lambda u: -u,
    "epanechnikov": lambda u: np.log(np.maximum(1 - u**2, 0)),
    "linear": lambda u: np.log(np.maximum(1 - u, 0)),
    "tophat": lambda u: np.log(1.0 * (u < 1)),
}


@pytest.mark.parametrize("kernel", LOG_KERNELS)
def test_kernel_sums_match_and_never_underflow(case, kernel):
    index, queries, distances = case
    bandwidth = 0.77 * np.quantile(distances, 0.1, method="lower")
    with np.errstate(divide="ignore"):
        expected = logsumexp(LOG_KERNELS[kernel](distances[:100] / bandwidth), axis=1)
    found = index.log_kernel_sum(queries, bandwidth, kernel)[:100]
    np.testing.assert_allclose(found, expected, rtol=1e-6, atol=1e-5)


@pytest.mark.parametrize("queries", [np.zeros((1, 3)), np.full((1, 2), np.nan)])
def test_bad_queries_never_reach_compiled_code(queries):
    with pytest.raises(ValueError, match="queries must be finite"):
        PointIndex(np.zeros((5, 2))).nearest(queries, 1)
