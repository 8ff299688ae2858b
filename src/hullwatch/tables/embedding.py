"""Standardised cells as points in space, for the methods that need plain numbers."""

from dataclasses import dataclass

import numpy as np

from hullwatch.numerics.gaussian import Gaussian
from hullwatch.tables.profile import Profile, as_codes

_MOST_AXES = 16  # of one category; its rarer levels differ only in how rare they are
_MOST_ROWS = 20_000  # enough to learn how the columns predict each other
_WILD = 1e3  # standard deviations


@dataclass(frozen=True, eq=False)
class Embedding:
    """The numbers in their order, then an axis for each common level of each category.

    A missing number is placed where the rest of its row predicts it, so that it neither hides
    nor feigns a broken relation. Whether it is odd to be missing is for `Profile.guard` to say.
    """

    profile: Profile
    relations: Gaussian | None  # None if the training rows missed no number

    @classmethod
    def fit(cls, cells: np.ndarray, profile: Profile) -> "Embedding":
        embedding = cls(profile, None)
        if not profile.n_empty[profile.is_number].any():
            return embedding
        sample = cells[:: len(cells) // _MOST_ROWS + 1]
        X = embedding.transform(profile.standardise(sample), fill=False)
        filled = embedding.fill(X)
        middle = np.median(filled, axis=0)
        spread = np.quantile(np.abs(filled - middle), 0.98, axis=0)
        spread = np.where(spread > 0, spread, filled.std(axis=0))
        tame = (np.abs(filled - middle) <= _WILD * spread).all(axis=1)
        X, filled = (X[tame], filled[tame]) if tame.any() else (X, filled)
        ridge = np.diag(np.where(spread > 0, spread, 1.0) ** 2) * (1e-5 + X.shape[1] / len(X) / 50)
        for _ in range(5):
            fit = Gaussian.fit(filled)
            relations = Gaussian(fit.mean, fit.covariance + ridge)
            filled = relations.complete(X)
        return cls(profile, relations)

    @property
    def crowded(self) -> np.ndarray:
        """Which columns have more levels than axes, and so an axis for how rare a level is."""
        return self.profile.n_levels > _MOST_AXES

    @property
    def owners(self) -> np.ndarray:
        """The column behind each axis."""
        numbers, categories = (np.flatnonzero(self.profile.is_number == k) for k in (True, False))
        widths = [self._axes(int(j), np.empty(0)).shape[1] for j in categories]
        return np.concatenate([numbers, np.repeat(categories, widths)])

    @property
    def units(self) -> tuple[np.ndarray, np.ndarray]:
        """Each axis's origin and unit, in the input's terms."""
        return self.profile.centre[self.owners], self.profile.scale[self.owners]

    def transform(self, Z: np.ndarray, fill: bool = True) -> np.ndarray:
        X = Z
        if not self.profile.is_number.all():
            axes = [self._axes(int(j), Z[:, j]) for j in np.flatnonzero(~self.profile.is_number)]
            X = np.concatenate([Z[:, self.profile.is_number], *axes], axis=1)
        return self.fill(X) if fill else X

    def in_input_units(
        self, mean: np.ndarray, covariance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Undo the standardising in the mean and covariance of one Gaussian, or of a stack."""
        centre, scale = self.units
        return centre + scale * mean, covariance * np.outer(scale, scale)

    def fill(self, X: np.ndarray) -> np.ndarray:
        if not np.isnan(X.sum()):
            return X
        if self.relations is not None:
            return self.relations.complete(X)
        low, _, _, high = self.profile.standardise(self.profile.extremes)[:, self.profile.is_number]
        usual = np.clip(0.0, low, high)
        return np.where(np.isnan(X), np.pad(usual, (0, X.shape[1] - len(usual))), X)

    def _axes(self, j: int, values: np.ndarray) -> np.ndarray:
        counts = np.append(np.asarray(self.profile.level_counts[j]), [self.profile.n_empty[j], 0])
        codes = np.where(np.isnan(values), -2, as_codes(values))  # as `counts`: empty, then unseen
        # Levels are listed commonest first, and a refit on fewer rows keeps the same axes.
        axes = np.eye(len(counts), np.clip(len(counts) - 2, 1, _MOST_AXES))
        if self.crowded[j]:
            rarity = np.log(counts.max() / np.maximum(counts, 1))
            axes = np.column_stack([axes, rarity / max(rarity.max(), 1)])
        return axes[codes]
