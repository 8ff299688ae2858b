"""Gaussian mixtures, fitted by EM to rows that may have missing (NaN) entries."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hullwatch.numerics.gaussian import Gaussian, fill_holes, rows_by_holes
from hullwatch.numerics.pairwise import PointIndex
from hullwatch.numerics.threads import thread_map


class _Batch(NamedTuple):
    rows: np.ndarray
    holes: np.ndarray  # (rows, m) the missing columns
    columns: np.ndarray  # (d, rows), as the long axis must come last for NumPy to be fast


@dataclass(frozen=True, eq=False)
class Mixture:
    weights: np.ndarray  # (k,)
    means: np.ndarray  # (k, d)
    covariances: np.ndarray  # (k, d, d)

    @classmethod
    def from_clusters(
        cls, X: np.ndarray, k: int, ridge: float, rng: np.random.Generator
    ) -> "Mixture":
        """A start for EM: k-means++ clusters of complete rows. Ties may leave fewer than `k`."""
        centres = [X[rng.integers(len(X))]]
        squares = np.square(X - centres[0]).sum(axis=1)
        while len(centres) < k and squares.any():
            centres.append(X[rng.choice(len(X), p=squares / squares.sum())])
            squares = np.minimum(squares, np.square(X - centres[-1]).sum(axis=1))
        for _ in range(4):
            labels = PointIndex(np.array(centres)).nearest(X, 1)[1].ravel()
            clusters = [X[labels == label] for label in np.unique(labels)]
            centres = [cluster.mean(axis=0) for cluster in clusters]
        return cls(
            np.array([len(cluster) / len(X) for cluster in clusters]),
            np.array(centres),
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
                counts / counts.sum(), mixture.means + steps, covariances + ridge * np.eye(X.shape[1])
            )
            history.append(float(likelihood) / len(X))
            if abs(history[-1] - history[-2]) < tol:
                break
        return mixture, history[1:]

    def _batches(self, X: np.ndarray) -> list[_Batch]:
        return [
            _Batch(rows, holes, np.ascontiguousarray(X.take(rows, axis=0).T))
            for rows, holes in rows_by_holes(X, copies=len(self.weights))
        ]

    @cached_property
    def _factors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each component's whitener (transposed), precision, and log of weight times peak."""
        parts = [Gaussian(*pair) for pair in zip(self.means, self.covariances, strict=True)]
        whiteners = np.array([part.whitener.T for part in parts])
        peaks = np.linalg.slogdet(whiteners)[1] - self.means.shape[1] / 2 * math.log(2 * math.pi)
        return whiteners, np.array([part.precision for part in parts]), np.log(self.weights) + peaks

    def _expect(self, batch: _Batch) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Log densities, responsibilities, completed offsets and the holes' covariances."""
        whiteners, precisions, peaks = self._factors
        offsets = batch.columns - self.means[:, :, None]
        logs, doubts = peaks[:, None], np.empty(0)
        if batch.holes.size:
            _, doubts = fill_holes(offsets.transpose(0, 2, 1), batch.holes, precisions)
            # The marginal is the joint at the best completion over the conditional's peak.
            logs = logs + np.linalg.slogdet(2 * math.pi * doubts)[1] / 2
        white = whiteners @ offsets
        logs = logs - np.einsum("kdr,kdr->kr", white, white) / 2
        best = logs.max(axis=0)
        shares = np.exp(np.maximum(logs - best, -100.0))  # denormals are slow
        totals = shares.sum(axis=0)
        return best + np.log(totals), shares / totals, offsets, doubts

    def _statistics(self, batch: _Batch) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
        densities, shares, offsets, doubts = self._expect(batch)
        scatters = (offsets * shares[:, None, :]) @ offsets.transpose(0, 2, 1)
        if batch.holes.size:
            pairs = slice(None), batch.holes[:, :, None], batch.holes[:, None, :]
            np.add.at(scatters, pairs, doubts * shares[:, :, None, None])
        sums = (offsets @ shares[:, :, None])[:, :, 0]
        return densities.sum(), shares.sum(axis=1), sums, scatters
