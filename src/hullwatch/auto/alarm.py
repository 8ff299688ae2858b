"""Evidence that is too strong to be averaged away."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, log_ndtr, ndtri

from hullwatch.core.expectations import Expectations
from hullwatch.core.expectations.sheet import Sheet
from hullwatch.numerics.gaussian import Gaussian, minimum_determinant
from hullwatch.numerics.pairwise import PointIndex

_CLOUD_ROWS = 2048
_GAMMA = [1, 2]  # the signs that are sums of many terms
_DOUBT = np.array([0.0, 0.5, 4.0, 0.5])  # nats; few clouds are Gaussian, so that sign gets most


@dataclass(frozen=True, eq=False)
class Alarm:
    """How far a row's signs go beyond what chance would give anywhere in the table.

    The four signs are the surprise of its worst cell, the mean surprise of its cells, and its
    two distances from the `Cloud`. Each is turned into nats, minus the log of a p-value, by a
    tail through its median and upper decile, which a few anomalies cannot stretch.
    """

    origins: np.ndarray  # (4,)
    centres: np.ndarray
    units: np.ndarray
    bars: np.ndarray  # nats

    @classmethod
    def fit(cls, signs: np.ndarray, expectations: Expectations, contaminated: bool) -> "Alarm":
        origins = np.zeros(4)
        origins[_GAMMA] = 0.8 * np.quantile(signs[:, _GAMMA], 0.01, axis=0)
        shaped = _shaped(signs - origins)
        centres, high = np.quantile(shaped, [0.5, 0.9], axis=0, method="lower")
        centres[0] = np.log(len(expectations.views) + 1)  # surprises are in nats already
        units = (high - centres) / [np.inf, ndtri(0.9), ndtri(0.9), np.log(5)]
        # For tied rows: even independent cells would spread the mean surprise this far.
        independent = 0.33 / np.sqrt(len(expectations.profile.centre))
        units = np.maximum(units, [1.0, independent, 0.1, centres[3] / 12 + 1e-3])
        # Where real tails are heavier than these assume, the table itself raises the bar.
        share = 0.1 if contaminated else 0.01
        observed = np.quantile(_nats(shaped, centres, units), 1 - share, axis=0) + np.log(share)
        chances = np.log(max(expectations.profile.n_rows, 500))
        return cls(origins, centres, units, chances + _DOUBT + np.maximum(observed, 0))

    def excess(self, signs: np.ndarray) -> np.ndarray:
        """In nats; 0 for nearly every row."""
        nats = _nats(_shaped(signs - self.origins), self.centres, self.units)
        return (nats - self.bars).max(axis=1).clip(min=0)


def _shaped(signs: np.ndarray) -> np.ndarray:
    """The cube root of a gamma variable is about normal (Wilson and Hilferty)."""
    signs[:, _GAMMA] = np.cbrt(signs[:, _GAMMA])
    return signs


def _nats(shaped: np.ndarray, centres: np.ndarray, units: np.ndarray) -> np.ndarray:
    nats = (shaped - centres) / units
    nats[:, _GAMMA] = -log_ndtr(-nats[:, _GAMMA])
    # The tails are not to be believed far out, and no sign may outshout the others without end.
    nats[:, 1:] = np.minimum(nats[:, 1:], 20 * (1 + np.log(np.maximum(nats[:, 1:] / 20, 1))))
    return nats


@dataclass(frozen=True, eq=False)
class Cloud:
    """The shape of the continuous numbers. Ties and levels, whose gaps are innocent, stay out."""

    columns: np.ndarray
    gaussian: Gaussian
    index: PointIndex | None  # None in over eight columns, where no region is clearly empty

    @classmethod
    def fit(cls, sheet: Sheet) -> "Cloud | None":
        lines = sheet.head(_CLOUD_ROWS).warped
        ordered, reach = np.sort(lines, axis=1), lines.shape[1] // 10 + 1
        untied = (ordered[:, reach:] != ordered[:, :-reach]).all(axis=1)
        columns = np.flatnonzero(
            (sheet.n_levels < 0) & untied & (np.isnan(lines).mean(axis=1) < 0.1)
        )
        points = lines[columns].T[~np.isnan(lines[columns]).any(axis=0)].clip(-1e3, 1e3)
        if not 2 <= len(columns) <= 100 or len(points) < max(100, 10 * len(columns)):
            return None
        gaussian = minimum_determinant(points, 0.85, ridge=1e-3 * points.var(axis=0))
        index = PointIndex(points @ gaussian.whitener) if len(columns) <= 8 else None
        return cls(columns, gaussian, index)

    def distances(self, sheet: Sheet) -> np.ndarray:
        """(n, 2) the squared distance from the centre, and the distance to the nearest rows.

        The first sees a whole group that lies apart, and the second a row in the hollow of a ring.
        """
        points = sheet.warped[self.columns].T
        whole = ~np.isnan(points).any(axis=1)
        distances = np.zeros((len(points), 2))
        distances[whole, 0] = self.gaussian.squared_distance(points[whole])
        if self.index:
            # Toward the rim every cloud thins out, so only a gap well inside it means anything.
            inside = whole & (distances[:, 0] < chdtri(len(self.columns), 0.1))
            white, k = points[inside] @ self.gaussian.whitener, max(5, len(self.index) // 50)
            distances[inside, 1] = self.index.map_nearest(white, k, lambda _, near, __: near[:, -1])
        return distances
