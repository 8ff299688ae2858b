"""One-sided columns, in which only high values, or only low ones, are of concern."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hullwatch.errors import InputError
from hullwatch.tables.embedding import Embedding
from hullwatch.tables.profile import Profile
from hullwatch.tables.schema import Schema, locate

_SIGNS = {"high": 1.0, "low": -1.0}


@dataclass(frozen=True, eq=False)
class OneSided:
    """Moves each value on the harmless side to what the rest of its row predicts.

    Training rows and new rows are folded alike, so the false-alarm rate still holds.
    """

    embedding: Embedding
    targets: np.ndarray  # (m,) the one-sided columns
    signs: np.ndarray  # (m,)
    slopes: np.ndarray  # (axes + 1, m) in standard units, then the intercepts

    @classmethod
    def fit(cls, cells: np.ndarray, schema: Schema, direction: Mapping[str, str]) -> "OneSided":
        if not isinstance(direction, Mapping):
            raise InputError(f'direction must map columns to "high" or "low", not {direction!r}')
        names = [column.name for column in schema.columns]
        wanted = [names[j] for j in locate(list(direction), names, "the table")]
        scored = [column.name if column.levels is None else None for column in schema.scored]
        for name, side in zip(wanted, direction.values(), strict=True):
            if side not in _SIGNS:
                raise InputError(f"the direction of {name!r} must be high or low, not {side!r}")
            if name not in scored:
                raise InputError(f"{name!r} cannot have a direction, as it is not a scored number")
        targets = np.array([scored.index(name) for name in wanted])
        profile = Profile.fit(cells, schema.n_levels, scale=True)
        embedding, sample = Embedding.fit(cells, profile), cells[:: len(cells) // 20_000 + 1]
        predictors = _predictors(embedding, sample, targets)
        n, d = predictors.shape
        gram = predictors.T @ predictors + (0.01 + d**2 / n) * np.eye(d)
        values = np.nan_to_num(profile.standardise(sample)[:, targets]).clip(-6, 6)
        signs = np.array([_SIGNS[side] for side in direction.values()])
        return cls(embedding, targets, signs, np.linalg.solve(gram, predictors.T @ values))

    def fold(self, cells: np.ndarray) -> np.ndarray:
        profile = self.embedding.profile
        expected = _predictors(self.embedding, cells, self.targets) @ self.slopes
        expected = profile.centre[self.targets] + profile.scale[self.targets] * expected
        values, folded = cells[:, self.targets], cells.copy()
        harmless = (self.signs * values < self.signs * expected) & np.isfinite(values)
        folded[:, self.targets] = np.where(harmless, expected, values)
        return folded


def _predictors(embedding: Embedding, cells: np.ndarray, targets: np.ndarray) -> np.ndarray:
    Z = embedding.profile.standardise(cells)
    Z[:, targets] = 0
    points = np.nan_to_num(embedding.transform(Z, fill=False)).clip(-6, 6)
    return np.column_stack([points, np.ones(len(cells))])
