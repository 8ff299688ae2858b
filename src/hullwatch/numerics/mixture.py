"""Gaussian mixtures, fitted by EM to rows that may have missing (NaN) entries."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hullwatch.numerics.gaussian import Gaussian, fill_holes, rows_by_holes, whiten
from hullwatch.numerics.jit import jit
from hullwatch.numerics.kmeans import kmeans
from hullwatch.numerics.threads import thread_map

_TILE = 128  # rows; with their offsets and whitened copies they stay in cache
_NEGLIGIBLE = 30.0  # a component this many nats behind the best has no share in a row


class _Batch(NamedTuple):
    rows: np.ndarray
    holes: np.ndarray  # (rows, m) the missing columns
    points: np.ndarray  # (1, rows, d)


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: np.ndarray  # (k,)
    means: np.ndarray  # (k, d)
    covariances: np.ndarray  # (k, d, d)

    def __post_init__(self) -> None:
        k, d = self.means.shape
        if self.weights.shape != (k,) or self.covariances.shape != (k, d, d) or not k:
            raise ValueError("the mixture's arrays do not fit together")

    @classmethod
    def from_clusters(
        cls, X: np.ndarray, k: int, ridge: float, rng: np.random.Generator
    ) -> "Mixture":
        """A start for EM: k-means++ clusters of complete rows. Ties may leave fewer than `k`."""
        centres, labels, _ = kmeans(X, k, rng, max_iter=4)
        clusters = [X[labels == label] for label in range(len(centres))]
        return cls(
            np.array([len(cluster) / len(X) for cluster in clusters]),
            centres,
            np.array([Gaussian.fit(cluster, ridge).covariance for cluster in clusters]),
        )

    @property
    def n_parameters(self) -> int:
        k, d = self.means.shape
        return k * (1 + d + d * (d + 1) // 2) - 1

    def log_density(self, X: np.ndarray, typical_holes: bool = False) -> np.ndarray:
        """The log density of each row's observed entries.

        With `typical_holes`, the expected log density of its missing entries is added.
        """
        densities = np.empty(len(X))

        def fill(batch: _Batch) -> None:
            observed, shares, _, doubts = self._expect(batch)
            if typical_holes and batch.holes.size:
                entropies = np.linalg.slogdet(2 * math.pi * math.e * doubts)[1] / 2
                observed -= (shares * entropies).sum(axis=0)
            densities[batch.rows] = observed

        thread_map(fill, self._batches(X))
        return densities

    def improve(
        self, X: np.ndarray, ridge: float, max_iter: int, tol: float
    ) -> tuple["Mixture", list[float]]:
        """Run EM from here. Also returns the mean log-likelihood before each round."""
        batches, mixture, history = self._batches(X), self, [-math.inf]
        while len(history) <= max_iter:
            parts = zip(*thread_map(mixture._statistics, batches), strict=True)
            likelihood, counts, sums, scatters = (np.sum(part, axis=0) for part in parts)
            counts = counts + 1e-12  # a component may lose all its rows
            steps = sums / counts[:, None]
            covariances = scatters / counts[:, None, None] - steps[:, :, None] * steps[:, None, :]
            mixture = Mixture(
                counts / counts.sum(),
                mixture.means + steps,
                covariances + ridge * np.eye(X.shape[1]),
            )
            history.append(float(likelihood) / len(X))
            if abs(history[-1] - history[-2]) < tol:
                break
        return mixture, history[1:]

    def _batches(self, X: np.ndarray) -> list[_Batch]:
        if X.shape[1:] != self.means.shape[1:]:
            raise ValueError("rows must have as many columns as the mixture")
        return [
            _Batch(rows, holes, X.take(rows, axis=0)[None])
            for rows, holes in rows_by_holes(X, copies=len(self.weights))
        ]

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each component's whitener, and the log of its weight times its peak density."""
        whiteners = whiten(self.covariances)
        peaks = np.linalg.slogdet(whiteners)[1] - self.means.shape[1] / 2 * math.log(2 * math.pi)
        return whiteners, np.log(self.weights) + peaks

    def _expect(self, batch: _Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Log densities, responsibilities, completed rows and the holes' covariances."""
        whiteners, peaks = self._factors
        points, doubts = batch.points, np.empty(0)
        logs = np.repeat(peaks[:, None], len(batch.rows), axis=1)
        if batch.holes.size:
            means, precisions = self.means[:, None], whiteners @ whiteners.transpose(0, 2, 1)
            offsets, doubts = fill_holes(points - means, batch.holes, precisions)
            points = offsets + means
            # The marginal is the joint at the best completion over the conditional's peak.
            logs += np.linalg.slogdet(2 * math.pi * doubts)[1] / 2
        densities = _share_out(points, self.means, whiteners, logs)
        return densities, logs, points, doubts

    def _statistics(self, batch: _Batch) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        densities, shares, points, doubts = self._expect(batch)
        sums, scatters = _weighted_moments(points, self.means, shares)
        if batch.holes.size:
            pairs: Any = slice(None), batch.holes[:, :, None], batch.holes[:, None, :]
            np.add.at(scatters, pairs, doubts * shares[:, :, None, None])
        return densities.sum(), shares.sum(axis=1), sums, scatters


@jit
def _share_out(
    points: np.ndarray, means: np.ndarray, whiteners: np.ndarray, logs: np.ndarray
) -> np.ndarray:
    """Turn `logs` (k, n) from log peaks into responsibilities, and return the log densities.

    `points` holds one copy of the rows, or one for each component.
    """
    (k, d), n = means.shape, points.shape[1]
    columns, offsets, white = np.zeros((d, _TILE)), np.zeros((d, _TILE)), np.empty((d, _TILE))
    for start in range(0, n, _TILE):
        size = min(_TILE, n - start)
        for c in range(k):
            if c < len(points):
                for i in range(size):
                    for j in range(d):
                        columns[j, i] = points[c, start + i, j]
            for j in range(d):
                for i in range(_TILE):
                    offsets[j, i] = columns[j, i] - means[c, j]
            np.dot(whiteners[c].T, offsets, white)
            tile = logs[c, start:]
            for j in range(d):
                for i in range(size):
                    tile[i] -= 0.5 * white[j, i] * white[j, i]
    densities = np.empty(n)
    for i in range(n):
        best, total = -np.inf, 0.0
        for c in range(k):
            best = max(best, logs[c, i])
        for c in range(k):
            logs[c, i] = math.exp(logs[c, i] - best) if logs[c, i] >= best - _NEGLIGIBLE else 0.0
            total += logs[c, i]
        for c in range(k):
            logs[c, i] *= 1 / total
        densities[i] = best + math.log(total)
    return densities


@jit
def _weighted_moments(
    points: np.ndarray, means: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each component's weighted sum of offsets from its mean, and of their outer products."""
    (k, d), n = means.shape, points.shape[1]
    sums, scatters = np.zeros((k, d)), np.zeros((k, d, d))
    offsets, weighted, product = np.empty((_TILE, d)), np.empty((_TILE, d)), np.empty((d, d))
    for c in range(k):
        rows, held = points[c % len(points)], 0
        for i in range(n):
            if shares[c, i] > 0:
                for j in range(d):
                    offsets[held, j] = rows[i, j] - means[c, j]
                    weighted[held, j] = shares[c, i] * offsets[held, j]
                    sums[c, j] += weighted[held, j]
                held += 1
            if held == _TILE or (held and i == n - 1):
                np.dot(weighted[:held].T, offsets[:held], product)
                for a in range(d):
                    for b in range(d):
                        scatters[c, a, b] += product[a, b]
                held = 0
    return sums, scatters
