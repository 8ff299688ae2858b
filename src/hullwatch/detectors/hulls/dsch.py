from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.core.calibration import Calibration
from hullwatch.core.sample import Sample
from hullwatch.core.serial import serial_memory
from hullwatch.detectors.hulls.ape import APE
from hullwatch.detectors.hulls.shards import Shard, outer_rows, pooled_profile
from hullwatch.detectors.hulls.vote import Vote
from hullwatch.errors import InputError
from hullwatch.numerics.polygons import CENTRES
from hullwatch.numerics.threads import thread_limit
from hullwatch.tables.embedding import Embedding


@dataclass(eq=False, repr=False)
class DSCH(APE):
    """The distributed scaled convex hull (Fernández-Francos, Fontenla-Romero and Alonso-Betanzos).

    `APE` with a choice of centre, for tables that are fitted in shards: `merge` rebuilds the model
    of all their rows, and `vote` lets the shards decide together. The exact merge is our addition.
    For it, a model keeps its outer rows: above five columns that is every row, unless the shards
    already share their units and are fitted with `scale=False`.

    Parameters
    ----------
    n_projections : the number of planes.
    centre : about which each polygon is scaled: the "mean" of the rows, the mean of its
        "vertices", or the "centroid" of its area.
    expansion : flag rows outside the hulls scaled by this factor, instead of at a rate.

    >>> x = np.random.default_rng(0).normal(size=(900, 3))
    >>> merged = DSCH.merge(DSCH().fit(shard) for shard in (x[x[:, 0] < 1], x[x[:, 0] >= 1]))
    >>> np.allclose(merged.anomaly_score(2 * x), DSCH().fit(x).anomaly_score(2 * x))
    True
    """

    centre: str = "mean"

    @staticmethod
    def merge(models: Iterable["DSCH"]) -> "DSCH":
        """The model that one fit on all the shards' rows would give, with a threshold of its own.

        The shards must hold the same columns of numbers, with no cell missing.
        """
        parts = list(models)
        shard, first = Shard.join(_matching_shards(parts)), parts[0]
        merged = clone(first)
        merged.schema_, merged.one_sided_, merged.shard_ = first.schema_, None, shard
        merged.profile_ = profile = pooled_profile([part.profile_ for part in parts], first.scale)
        merged.embedding_ = Embedding(profile, None)
        merged.guard_unit_ = max(part.guard_unit_ for part in parts)
        merged._reason_sample = shard.fair_sample()
        X = merged._features(shard.cells)
        mean = np.average(
            [part._mean_in(profile.centre, profile.scale) for part in parts],
            weights=[part.n_rows_ for part in parts],
            axis=0,
        )
        with thread_limit(first.n_jobs):
            merged._enclose(X, first.hulls_.planes, mean, int(shard.counts.sum()))
            merged.training_scores_ = np.repeat(merged._left_out_gauges(X), shard.counts)
        merged.calibration_ = merged._merged_calibration(parts, shard.serial)
        return merged._set_threshold()

    @staticmethod
    def vote(models: Iterable["DSCH"], rule: str = "any") -> Vote:
        """A row is normal if "any" shard accepts it, or a "majority". Any tables will do."""
        return Vote(list(models), rule)

    def _centre(self) -> str:
        return settings.choice("centre", self.centre, CENTRES)

    def _calibrate(
        self, sample: Sample, left_out: np.ndarray | None, rng: np.random.Generator
    ) -> Calibration:
        """Also keeps the `Shard`, since of all fits only a calibrated one can be merged."""
        calibration = super()._calibrate(sample, left_out, rng)
        cells, numbers = self._enclosed(sample.cells), self.profile_.is_number
        self.shard_: Shard | None = None
        if numbers.all() and np.isfinite(sample.cells).all() and not self.direction:
            outer = outer_rows(self._features(cells)) if self.scale else self._rim.rows
            self.shard_ = Shard.summarise(cells, outer, serial_memory(cells, numbers) > 0, rng)
        return calibration

    def _mean_in(self, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
        return (self.profile_.centre - centre + self.profile_.scale * self.mean_) / scale

    def _merged_calibration(self, parts: list["DSCH"], serial: bool) -> Calibration:
        if serial:  # leaving one row out proves little; the shards' smaller hulls err safely
            scores = np.concatenate([part.calibration_.scores for part in parts])
            return Calibration(np.sort(scores), max(part.calibration_.run_length for part in parts))
        return self._calibration_from(self.training_scores_)


def _matching_shards(models: list[DSCH]) -> list[Shard]:
    if not models or not all(isinstance(model, DSCH) for model in models):
        raise InputError("merge takes one or more fitted DSCH models")
    first, shards = models[0], []
    for model in models:
        check_is_fitted(model)
        if (shard := getattr(model, "shard_", None)) is None:
            raise InputError(
                "an exact merge needs tables of numbers, with no missing cell and no direction; "
                "DSCH.vote takes any"
            )
        names = [[column.name for column in each.schema_.scored] for each in (first, model)]
        if names[0] != names[1]:
            raise InputError(
                f"the shards score different columns, {names[0]} and {names[1]}; "
                "put them in one order and name them in `only`"
            )
        same_planes = np.array_equal(model.hulls_.planes, first.hulls_.planes)
        if not same_planes or (model.centre, model.scale) != (first.centre, first.scale):
            raise InputError("the shards must share n_projections, centre, scale and random_state")
        shards.append(shard)
    return shards
