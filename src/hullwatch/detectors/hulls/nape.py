from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from hullwatch.core import settings
from hullwatch.detectors.hulls.base import HullDetector
from hullwatch.numerics.projected_hulls import ProjectedHulls, Rim, random_planes
from hullwatch.numerics.threads import thread_map

_FEWEST_IN_TILE = 32  # the hull of fewer rows says little about where the next one falls
_RADIUS_PROBES, _RADIUS_SAMPLE = 100, 2000


@dataclass(eq=False, repr=False)
class NAPE(HullDetector):
    """Non-convex APE (Casale, Pujol and Radeva): overlapping convex tiles, each an `APE`.

    A row is normal if any tile accepts it, so the score is the lowest of the tiles' scores. The
    way that the tiles are placed is our reconstruction.

    Parameters
    ----------
    n_projections : the number of planes, which all tiles share.
    radius : of a tile, in standard units unless `scale=False`. "auto" is the median distance
        within which a row finds a tenth of the others. A tile grows until it holds 32 rows.
    max_tiles : rows that this many tiles do not cover join the nearest.
    expansion : flag rows outside the tiles scaled by this factor, instead of at a rate.

    >>> rng = np.random.default_rng(0)
    >>> angle, distance = rng.uniform(0, 2 * np.pi, 1000), rng.uniform(0.9, 1.1, 1000)
    >>> ring = np.column_stack([distance * np.cos(angle), distance * np.sin(angle)])
    >>> NAPE().fit(ring).is_anomaly([[0, 1], [0, 0]])
    array([False,  True])
    """

    n_projections: int = 100
    radius: float | str = "auto"
    max_tiles: int = 32

    def _fit_hull(self, X: np.ndarray, rng: np.random.Generator) -> None:
        planes = random_planes(X.shape[1], settings.count("n_projections", self.n_projections), rng)
        if self.radius == "auto":
            self.radius_ = _reach_of_a_tenth(X, rng)
        else:
            self.radius_ = settings.positive("radius", self.radius)
        self._tiles = _cover(X, self.radius_, settings.count("max_tiles", self.max_tiles), rng)

        def enclose(rows: np.ndarray) -> tuple[ProjectedHulls, Rim]:
            tile = X[rows]
            return ProjectedHulls.fit(tile, planes, "mean", tile.mean(axis=0))

        bodies, self._rims = zip(*thread_map(enclose, self._tiles), strict=True)
        self.hulls_, self.n_tiles_ = ProjectedHulls.union(bodies), len(bodies)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.hulls_.gauge(X)

    def _left_out_gauges(self, X: np.ndarray) -> np.ndarray:
        """Each row leaves the hulls of its tiles, but the tiles stay where they are."""
        gauges = self.hulls_.gauge_by_body(X)
        for k, (rows, rim) in enumerate(zip(self._tiles, self._rims, strict=True)):
            gauges[rows, k] = rim.leave_one_out(gauges[rows, k], len(rows))
        return gauges.min(axis=1)


def _reach_of_a_tenth(X: np.ndarray, rng: np.random.Generator) -> float:
    sample = X[rng.choice(len(X), min(len(X), _RADIUS_SAMPLE), replace=False)]
    k = max(1, len(sample) // 10)
    return float(np.median(np.partition(cdist(sample[:_RADIUS_PROBES], sample), k)[:, k]))


def _cover(X: np.ndarray, radius: float, most: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The rows of each tile: balls about random rows, first to cover all and then to overlap.

    The hulls of balls that merely touch leave seams. So a row is settled only once it lies in two
    balls, or in the inner half of one.
    """
    n = len(X)
    tiles: list[np.ndarray] = []
    cover, nearest, owner = np.zeros(n, int), np.full(n, np.inf), np.zeros(n, int)
    fewest = min(n, _FEWEST_IN_TILE)
    while len(tiles) < most and cover.min() < 2:
        distances = cdist(X[[rng.choice(np.flatnonzero(cover == cover.min()))]], X)[0]
        reach = max(radius, np.partition(distances, fewest - 1)[fewest - 1]) * (1 + 1e-9)
        inside = distances <= reach
        if inside.all():
            return [np.arange(n)]
        cover += inside.astype(int) + (distances <= reach / 2)
        owner[distances < nearest] = len(tiles)
        nearest = np.minimum(nearest, distances)
        tiles.append(inside)
    return [np.flatnonzero(tile | ((cover == 0) & (owner == k))) for k, tile in enumerate(tiles)]
