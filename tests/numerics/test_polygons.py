import numpy as np
import pytest
from scipy.spatial import ConvexHull

from hullwatch.numerics import polygons
from hullwatch.numerics.projected_hulls import ProjectedHulls

CLOUDS = {
    "gaussian": lambda rng, n: rng.normal(size=(2, n)),
    "heavy": lambda rng, n: rng.standard_cauchy(size=(2, n)),
    "grid": lambda rng, n: rng.integers(7, size=(2, n)).astype(float),
    "tilted grid": lambda rng, n: rng.normal(size=(2, 2)) @ rng.integers(7, size=(2, n)),
    "sorted": lambda rng, n: np.array([np.arange(n) / n, rng.normal(size=n)]),
}


def corners(points, rows):
    return set(map(tuple, points.T[rows].round(9)))


def gauges(points, queries):
    x, y = np.array(points, float).T.copy()
    polygon = polygons.polygon_of(x, y, polygons.convex_hull(x, y))
    edges = polygons.edges_of(polygon, (x.mean(), y.mean()))
    return [polygons.gauge(edges, *map(float, query)) for query in queries]


@pytest.mark.parametrize("n", [20, 300, 20_000])
@pytest.mark.parametrize("kind", CLOUDS)
def test_hulls_and_layers_are_those_of_qhull(kind, n, rng):
    points = CLOUDS[kind](rng, n)
    expected = ConvexHull(points.T)
    hull, layers = polygons.outer_layers(*points)
    for found in (hull, polygons.convex_hull(*points)):
        assert len(found) == len(expected.vertices)
        assert corners(points, found) == corners(points, expected.vertices)
        assert polygons.area(points.T[found]) == pytest.approx(expected.volume)
    rest = np.delete(np.arange(n), hull)
    assert corners(points, rest[ConvexHull(points.T[rest]).vertices]) <= corners(points, layers)


def test_the_three_centres():
    polygon = np.array([[0.0, 0], [4, 0], [4, 1], [0, 3]])
    centres = [polygons.centre_of(polygon, kind, (0.5, 0.7)) for kind in range(3)]
    np.testing.assert_allclose(centres, [(0.5, 0.7), (2, 1), (5 / 3, 13 / 12)])


def test_gauge_of_the_unit_square():
    square = [[0, 0], [1, 0], [1, 1], [0, 1]]
    assert gauges(square, [[0.5, 0.5], [1, 0.2], [2, 0.5]]) == pytest.approx([0, 1, 3])


@pytest.mark.parametrize("direction", [(1, 0), (0, 1), (0.1, 0.3), (1e-17, 1)])
def test_collinear_points_are_graded_along_their_line_and_shut_out_the_rest(direction):
    along, across = np.array(direction), np.array([direction[1], -direction[0]])
    points = 0.7 + np.outer([-2, 1, 0, 0, -1, 2], along)
    on_line = gauges(points, 0.7 + np.outer([1, -2, 6], along))
    assert on_line == pytest.approx([0.5, 1, 3])
    assert 100 < gauges(points, [0.7 + 0.01 * across])[0] < np.inf


@pytest.mark.parametrize("place", [0.0, 3.3])
def test_one_repeated_point_accepts_only_itself(place):
    same, moved = gauges([[place, place]] * 5, [[place, place], [place, place + 0.01]])
    assert same < 1e-6
    assert 100 < moved < np.inf


@pytest.mark.parametrize("starts", [[0, 9], [0, 0, 4], [1, 4], [0], [0.0, 4.0]])
def test_edges_out_of_range_never_reach_compiled_code(starts):
    with pytest.raises(ValueError, match="do not fit"):
        ProjectedHulls(np.eye(2), np.ones((4, 3)), np.array(starts))
