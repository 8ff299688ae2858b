"""APE, NAPE and DSCH on one table."""

import numpy as np
import pytest
from scipy import spatial

import hullwatch as hw

CENTRES = ["mean", "vertices", "centroid"]


def naive_scores(X, new, planes, centre):
    scores = []
    for plane in planes.reshape(-1, 2, X.shape[1]):
        points = X @ plane.T
        hull = spatial.ConvexHull(points)
        x, y = points[hull.vertices].T
        shoelace = x * np.roll(y, -1) - np.roll(x, -1) * y
        c = {
            "mean": points.mean(axis=0),
            "vertices": np.array([x.mean(), y.mean()]),
            "centroid": [x + np.roll(x, -1), y + np.roll(y, -1)] @ shoelace / (3 * shoelace.sum()),
        }[centre]
        normals, offsets = hull.equations[:, :2], -hull.equations[:, 2]
        scores.append(((new @ plane.T - c) @ normals.T / (offsets - normals @ c)).max(axis=1))
    return np.max(scores, axis=0)


@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("n", [40, 20_000])
def test_scores_are_those_of_a_loop_over_qhull(centre, n, rng):
    X, new = rng.gamma(3, size=(n, 6)), rng.gamma(3, size=(300, 6))
    model = hw.DSCH(n_projections=9, centre=centre, scale=False).fit(X)
    expected = naive_scores(X, new, model.hulls_.planes, centre)
    np.testing.assert_allclose(model.anomaly_score(new), expected, rtol=1e-9)


@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("decimals", [0, 9])
def test_training_scores_leave_each_row_out(centre, decimals, rng):
    X = rng.gamma(2, size=(70, 3)).round(decimals)
    model = hw.DSCH(n_projections=4, centre=centre, scale=False).fit(X)
    planes = model.hulls_.planes
    expected = [naive_scores(np.delete(X, i, 0), X[[i]], planes, centre)[0] for i in range(70)]
    np.testing.assert_allclose(model.training_scores_, expected, rtol=1e-9)


def test_more_planes_approach_the_exact_hull_from_below(rng):
    X, new = rng.normal(size=(200, 3)), rng.normal(size=(300, 3))
    scores = [hw.APE(n_projections=k).fit(X).anomaly_score(new) for k in (1, 10, 100, 1000)]
    exact = hw.ConvexHull().fit(X).anomaly_score(new)
    assert (np.diff([*scores, exact], axis=0) > -1e-9).all()
    assert np.median(scores[-1] / exact) > 0.99


@pytest.mark.parametrize("d", [1, 2])
def test_in_a_plane_ape_is_exact(d, rng):
    X, new = rng.exponential(size=(200, d)), rng.normal(size=(300, d))
    ape, exact = hw.APE().fit(X), hw.ConvexHull().fit(X)
    np.testing.assert_allclose(ape.anomaly_score(new), exact.anomaly_score(new), rtol=1e-7)
    np.testing.assert_allclose(ape.training_scores_, exact.training_scores_, rtol=1e-7)


@pytest.mark.parametrize("same", [hw.NAPE(radius=1e6), hw.NAPE(max_tiles=1), hw.DSCH()], ids=repr)
def test_special_cases_are_ape(same, rng):
    X, new = rng.normal(size=(400, 4)), rng.normal(size=(100, 4))
    np.testing.assert_allclose(same.fit(X).anomaly_score(new), hw.APE().fit(X).anomaly_score(new))


def test_nape_rejects_the_gap_between_clusters(rng):
    X = rng.normal(size=(1000, 5)) + 20 * rng.integers(2, size=(1000, 1))
    rows = [[0] * 5, [10] * 5, [20] * 5]
    assert hw.NAPE().fit(X).is_anomaly(rows).tolist() == [False, True, False]
    assert not hw.APE().fit(X).is_anomaly(rows).any()


@pytest.mark.parametrize("name", ["ConvexHull", "APE", "NAPE", "DSCH"])
class TestEveryHull:
    def test_it_holds_its_training_rows(self, name, rng):
        X = rng.poisson(2, size=(500, 6))
        assert not hw.make_detector(name, expansion=1).fit(X).is_anomaly(X).any()
        assert hw.make_detector(name, expansion=0.5).fit(X).is_anomaly(X).any()

    def test_collinear_and_repeated_rows(self, name, rng):
        line = np.array([1, -2, 0.3, 7])
        X = np.outer(rng.uniform(-1, 1, 200).round(2), line)[rng.integers(200, size=600)]
        new = [0.013 * line, X[0], 2 * line, X[0] + [0.01, 0, 0, 0]]
        flags = hw.make_detector(name, expansion=1.1).fit(X).is_anomaly(new)
        assert flags.tolist() == [False, False, True, True]

    def test_scan_is_not_fooled_by_outliers_that_vouch_for_each_other(self, name, rng):
        X = rng.normal(size=(1000, 3))
        X[:5] = 12
        assert np.flatnonzero(hw.scan(X, name).anomalies).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("name", "parameter", "value"),
    [
        ("APE", "n_projections", 0),
        ("APE", "expansion", -1),
        ("NAPE", "radius", "wide"),
        ("NAPE", "max_tiles", 0),
        ("DSCH", "centre", "median"),
        ("ConvexHull", "max_iter", 0.5),
    ],
)
def test_bad_parameters_are_named(name, parameter, value, rng):
    with pytest.raises(hw.InputError, match=parameter):
        hw.make_detector(name, **{parameter: value}).fit(rng.normal(size=(40, 3)))


@pytest.mark.parametrize("name", ["ConvexHull", "APE", "NAPE", "DSCH"])
def test_identical_rows_in_their_own_units_raise_no_alarm(name):
    X = np.tile([0.1, 1e3 / 7, -3.3], (301, 1))
    model = hw.make_detector(name, scale=False).fit(X)
    assert not model.is_anomaly(X).any()
    assert not model.is_anomaly(X[:1]).any()
