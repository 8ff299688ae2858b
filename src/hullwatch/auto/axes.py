"""Rescalings of the axes that distances are measured along."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Squash:
    """Axes that are straight within `scale` of the centre, and logarithmic beyond."""

    centre: np.ndarray
    scale: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.arcsinh((X - self.centre) / self.scale)


@dataclass(frozen=True, eq=False)
class Ranks:
    """Axes along which the training values are evenly spread, and logarithmic beyond them."""

    knots: list[np.ndarray]
    ranks: list[np.ndarray]  # at each knot; equal values share the middle of their ranks

    @classmethod
    def fit(cls, X: np.ndarray) -> "Ranks":
        picks = np.linspace(0, len(X) - 1, min(len(X), 512)).round().astype(int)
        tallies = [np.unique(axis, return_counts=True) for axis in np.sort(X, axis=0)[picks].T]
        ranks = [(counts.cumsum() - counts / 2) / len(picks) for _, counts in tallies]
        return cls([knots for knots, _ in tallies], ranks)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        axes = [
            np.interp(values, knots, ranks)
            + np.arcsinh(values - values.clip(*knots[[0, -1]])) / 3.5
            for values, knots, ranks in zip(X.T, self.knots, self.ranks, strict=True)
        ]
        return np.column_stack(axes)
