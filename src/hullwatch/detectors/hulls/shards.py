"""What a fit on one shard must keep, so that shards merge into the model of all their rows.

Planes are drawn in standard units, and the merged table's units are not known until the merge.
So the vertices that a shard sees in its own planes are not enough: it keeps the vertices of its
hull in all dimensions, which no rescaling of the columns changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hullwatch.numerics.polytope import QHULL_UP_TO, Span, possible_vertices
from hullwatch.tables.profile import Profile

_INNER_SAMPLE = 2000  # rows, which serve the merged model's p-values and reasons


@dataclass(frozen=True, eq=False)
class Shard:
    """A table's outer rows, and a sample of the others, in the table's own units."""

    cells: np.ndarray
    counts: np.ndarray  # how many of the table's rows each stands for
    serial: bool  # neighbours in row order vouch for each other

    @classmethod
    def summarise(
        cls, cells: np.ndarray, outer: np.ndarray, serial: bool, rng: np.random.Generator
    ) -> "Shard":
        inner = np.delete(np.arange(len(cells)), outer)
        sample = rng.choice(inner, min(len(inner), _INNER_SAMPLE), replace=False)
        shares = np.bincount(np.arange(len(inner)) % _INNER_SAMPLE)
        counts = np.concatenate([np.ones(len(outer), int), shares])
        return cls(cells[np.concatenate([outer, sample])], counts, serial)

    @classmethod
    def join(cls, shards: Sequence["Shard"]) -> "Shard":
        return cls(
            np.concatenate([shard.cells for shard in shards]),
            np.concatenate([shard.counts for shard in shards]),
            any(shard.serial for shard in shards),
        )

    def fair_sample(self) -> np.ndarray:
        """Rows in which the outer ones are no commoner than they were in the table."""
        return self.cells[np.repeat(np.arange(len(self.cells)), self.counts)[:: self.counts.max()]]


def outer_rows(X: np.ndarray) -> np.ndarray:
    """The two outer layers in all dimensions; the second lets each vertex be left out in turn."""
    if X.shape[1] > QHULL_UP_TO or len(X) <= _INNER_SAMPLE:
        return np.arange(len(X))
    outer = np.zeros(len(X), bool)
    for _ in range(2):
        if len(rest := np.flatnonzero(~outer)):
            outer[rest[possible_vertices(Span.fit(X[rest]).locate(X[rest])[0])]] = True
    return np.flatnonzero(outer)


def pooled_profile(profiles: Sequence[Profile], scale: bool) -> Profile:
    """The column statistics of several tables of numbers, as if they were one."""
    counts = np.array([profile.n_rows for profile in profiles])
    shares = counts / counts.sum()
    extremes = np.array([profile.extremes for profile in profiles])
    lows, highs = (np.sort(np.concatenate(ends), axis=0) for ends in np.split(extremes, 2, axis=1))
    centre, spread = profiles[0].centre, profiles[0].scale
    if scale:
        varies = highs[-1] > lows[0]
        unit = np.where(varies, highs[-1] / 2 - lows[0] / 2, 1.0)  # keeps the squares in range
        means = (np.array([profile.centre for profile in profiles]) - lows[0]) / unit
        deviations = np.array([profile.scale for profile in profiles]) / unit
        deviations[extremes[:, 0] == extremes[:, 3]] = 0  # a constant's scale is only nominal
        variance = shares @ (deviations**2 + (means - shares @ means) ** 2)
        centre = lows[0] + unit * (shares @ means)
        spread = np.where(varies, unit * np.sqrt(variance), 1.0)
    return Profile(
        int(counts.sum()),
        centre,
        spread,
        np.concatenate([lows[:2], highs[-2:]]),
        np.sum([profile.n_empty for profile in profiles], axis=0),
        np.full((2, len(centre)), np.nan),  # it only serves to judge a fit's own rows
        profiles[0].level_counts,
    )
