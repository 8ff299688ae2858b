"""Gaussian distributions: distances, robust fits, and rows with missing entries."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtr, chdtri

from hullwatch.numerics.threads import chunks, map_rows

_SINGULAR = 1e-10  # the least variance of a direction, in units of its columns' own variances


@dataclass(frozen=True, eq=False)
class Gaussian:
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray, ridge: float | np.ndarray = 0.0) -> "Gaussian":
        """The maximum-likelihood fit, with `ridge` added to every variance."""
        mean = X.mean(axis=0)
        centred = X - mean
        return cls(mean, centred.T @ centred / len(X) + ridge * np.eye(X.shape[1]))

    def squared_distance(self, X: np.ndarray) -> np.ndarray:
        """Each row's squared Mahalanobis distance."""
        whitener = self.whitener

        def distance(rows: np.ndarray) -> np.ndarray:
            white = (rows - self.mean) @ whitener
            return np.einsum("ij,ij->i", white, white)

        return map_rows(distance, X)

    def complete(self, X: np.ndarray) -> np.ndarray:
        """`X` with each NaN replaced by its expected value given the rest of its row."""
        completed = X.copy()
        for rows, holes in rows_by_holes(X, copies=1):
            if holes.size:
                offsets = fill_holes((X[rows] - self.mean)[None], holes, self.precision[None])[0]
                at = np.arange(len(holes))[:, None], holes
                completed[rows[:, None], holes] = offsets[0][at] + self.mean[holes]
        return completed

    @cached_property
    def whitener(self) -> np.ndarray:
        return whiten(self.covariance)

    @cached_property
    def precision(self) -> np.ndarray:
        return self.whitener @ self.whitener.T


def whiten(covariance: np.ndarray) -> np.ndarray:
    """W with W W' the inverse of a covariance, or of each in a stack.

    A singular direction gets a tiny variance, not none.
    """
    spread = np.sqrt(np.maximum(np.diagonal(covariance, axis1=-2, axis2=-1), 0))
    spread = np.where(spread > 0, spread, spread.max() or 1.0)[..., None]
    variances, axes = np.linalg.eigh(covariance / spread / spread.mT)
    return np.ascontiguousarray(
        axes / np.sqrt(np.maximum(variances, _SINGULAR))[..., None, :] / spread
    )


def minimum_determinant(X: np.ndarray, support: float, ridge: float | np.ndarray) -> Gaussian:
    """The reweighted Gaussian of the `support` share of rows with the least covariance volume.

    Rousseeuw and Van Driessen's concentration steps, from two deterministic starts.
    """
    n, d = X.shape
    kept = min(n, max(int(np.ceil(support * n)), (n + d + 2) // 2))
    deviations = np.abs(X - np.median(X, axis=0))
    spread = np.maximum(np.median(deviations, axis=0), 0.1 * deviations.mean(axis=0))
    starts = [
        np.square(deviations / np.where(spread > 0, spread, 1.0)).sum(axis=1),
        Gaussian.fit(X, ridge).squared_distance(X),
    ]
    _, distances = min(
        (_concentrate(X, start, kept, ridge) for start in starts), key=lambda f: f[0]
    )
    inliers = distances <= max(
        chdtri(d, 0.025) * _consistency(kept / n, d), np.partition(distances, kept - 1)[kept - 1]
    )
    fit = Gaussian.fit(X[inliers], ridge)
    return Gaussian(fit.mean, fit.covariance * _consistency(0.975, d))


def _concentrate(
    X: np.ndarray, distances: np.ndarray, kept: int, ridge: float | np.ndarray
) -> tuple[float, np.ndarray]:
    volume = np.inf
    for _ in range(30):
        fit = Gaussian.fit(X[np.argpartition(distances, kept - 1)[:kept]], ridge)
        previous, volume = volume, -np.linalg.slogdet(fit.whitener)[1]
        distances = fit.squared_distance(X)
        if volume > previous - 1e-4 * X.shape[1]:
            break
    return volume, distances


def _consistency(share: float, d: int) -> float:
    """How much a Gaussian's covariance exceeds that of its central `share`."""
    return float(share / chdtr(d + 2, chdtri(d, 1 - share)))


def rows_by_holes(X: np.ndarray, copies: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Batches of rows that miss equally many entries: their numbers, and the missing columns.

    A batch with holes is small enough that `copies` of it stay in cache.
    """
    missing = np.isnan(X)
    counts = missing.sum(axis=1) if missing.any() else np.zeros(len(X), np.int64)
    for count in np.flatnonzero(np.bincount(counts)):
        rows = np.flatnonzero(counts == count)
        size = 2**17 // (copies * (X.shape[1] + count**2)) if count else 4096
        for part in chunks(len(rows), max(64, size)):
            batch = rows[part]
            yield batch, np.nonzero(missing[batch if count else []])[1].reshape(len(batch), count)


def fill_holes(
    offsets: np.ndarray, holes: np.ndarray, precisions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Condition several Gaussians on the observed part of each row.

    `offsets` (gaussians, rows, d) are from each Gaussian's mean, and `holes` (rows, m) lists the
    missing columns. Returns the completed offsets and the holes' conditional covariances.
    """
    at = slice(None), np.arange(len(holes))[:, None], holes
    offsets[at] = 0
    covariances = np.linalg.inv(precisions[:, holes[:, :, None], holes[:, None, :]])
    offsets[at] = -np.einsum("krab,krb->kra", covariances, (offsets @ precisions)[at])
    return offsets, covariances
