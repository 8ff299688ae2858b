"""One-sided columns, in which only high values, or only low ones, are of concern."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from hullwatch.errors import InputError
from hullwatch.tables.profile import Profile
from hullwatch.tables.schema import Schema, locate

_SIGNS = {"high": 1.0, "low": -1.0}


@dataclass(frozen=True, eq=False)
class OneSided:
    """Moves each value on the harmless side to what the two-sided numbers in its row predict.

    Training rows and new rows are folded alike, so the false-alarm rate still holds.
    """

    profile: Profile
    targets: np.ndarray  # (m,) the one-sided columns
    signs: np.ndarray  # (m,)
    slopes: np.ndarray  # (d, m) in standard units

    @classmethod
    def fit(cls, cells: np.ndarray, schema: Schema, direction: Mapping[str, str]) -> "OneSided":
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
        Z = _tame(profile, cells[:: len(cells) // 20_000 + 1])
        predictors = Z * profile.is_number
        predictors[:, targets] = 0
        gram = predictors.T @ predictors + Z.shape[1] * np.eye(Z.shape[1])
        slopes = np.linalg.solve(gram, predictors.T @ Z[:, targets])
        return cls(profile, targets, np.array([_SIGNS[s] for s in direction.values()]), slopes)

    def fold(self, cells: np.ndarray) -> np.ndarray:
        centre, scale = self.profile.centre[self.targets], self.profile.scale[self.targets]
        expected = centre + scale * (_tame(self.profile, cells) @ self.slopes)
        values, folded = cells[:, self.targets], cells.copy()
        harmless = (self.signs * values < self.signs * expected) & np.isfinite(values)
        folded[:, self.targets] = np.where(harmless, expected, values)
        return folded


def _tame(profile: Profile, cells: np.ndarray) -> np.ndarray:
    return np.clip(np.nan_to_num(profile.standardise(cells)), -6, 6)
