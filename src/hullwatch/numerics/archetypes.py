"""Archetypal analysis: the least |X - A B X|^2, with every row of A and of B on the simplex."""

from typing import NamedTuple

import numpy as np

from hullwatch.numerics.simplex import minimise_on_simplex
from hullwatch.numerics.threads import chunks, thread_map

_SEARCH_ROWS = 8000  # starts are compared on a sample of this size
_ELBOW_ROWS = 500
_MOST_ARCHETYPES = 10  # that the elbow rule considers
_NEGLIGIBLE = 1e-3  # of the sum of squares; a loss that tends to zero would never settle
_CHUNK = 2**14


class Mixing(NamedTuple):
    """The columns of B that are in use: the archetypes are `weights @ X[rows]`."""

    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def pure(cls, rows: np.ndarray) -> "Mixing":
        return cls(rows, np.eye(len(rows)))

    def archetypes(self, X: np.ndarray) -> np.ndarray:
        return self.weights @ X[self.rows]


class Solution(NamedTuple):
    mixing: Mixing
    loss: float
    gap: float  # a bound on what any other B could gain, with A held at its optimum
    n_iter: int
    converged: bool


def alternate(X: np.ndarray, start: Mixing, max_iter: int, tol: float) -> Solution:
    """Solve for A and B in turn, until a round gains less than `tol` of the loss. X is centred.

    Plain alternation creeps, so A is fitted to archetypes that are carried on along their last
    step (Ang and Gillis). A round that this makes worse is discarded.
    """
    total = float(np.vdot(X, X))
    mixing, A = start, np.zeros((len(X), len(start.weights)))
    before = Z = ahead = mixing.archetypes(X)
    loss, streak, n_iter, converged = np.inf, 0, 0, False
    while n_iter < max_iter and not converged:
        n_iter += 1
        AtA, AtX = _fit_weights(X, ahead, A)
        trial = _fit_mixing(X, mixing, AtA, AtX)
        moved = trial.archetypes(X)
        gain = loss - (trial_loss := total + np.vdot(AtA @ moved - 2 * AtX, moved))
        stalled = gain <= tol * max(trial_loss, _NEGLIGIBLE * total)
        converged = bool(stalled and streak <= 1)  # only a plain round can tell
        streak = 0 if stalled else streak + 1
        if gain > 0:
            mixing, loss, before, Z = trial, trial_loss, Z, moved
        ahead = Z + max(streak - 1, 0) / (streak + 1) * (Z - before)
    AtA, AtX = _fit_weights(X, Z, A)
    pull = AtX - AtA @ Z
    gap = 2 * ((pull @ X.T).max(axis=1).sum() - np.vdot(pull, Z))
    loss = total - np.vdot(pull + AtX, Z)
    return Solution(mixing, max(float(loss), 0.0), max(float(gap), 0.0), n_iter, converged)


def _fit_weights(X: np.ndarray, Z: np.ndarray, A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Update A in place. Returns A'A and A'X, which are all that the other step needs."""
    gram = Z @ Z.T

    def solve(part: slice) -> tuple[np.ndarray, np.ndarray]:
        minimise_on_simplex(gram, X[part] @ Z.T, A[part])
        return A[part].T @ A[part], A[part].T @ X[part]

    AtA, AtX = map(sum, zip(*thread_map(solve, chunks(len(X), _CHUNK)), strict=True))
    return np.asarray(AtA), np.asarray(AtX)


def _fit_mixing(X: np.ndarray, mixing: Mixing, AtA: np.ndarray, AtX: np.ndarray) -> Mixing:
    """Move each archetype to its best place among the rows in use and those that pull hardest.

    B is sparse, so one product with X finds the few rows worth adding.
    """
    pulls = (AtX - AtA @ mixing.archetypes(X)) @ X.T
    joining = min(2 + X.shape[1] // 16, 8, len(X))
    hardest = np.argpartition(pulls, -joining, axis=1)[:, -joining:]
    rows = np.union1d(mixing.rows, hardest)
    B = np.zeros((len(AtA), len(rows)))
    np.add.at(B.T, rows.searchsorted(mixing.rows), mixing.weights.T)
    pool = X[rows]
    gram, aims = pool @ pool.T, AtX @ pool.T
    for j in np.flatnonzero(AtA.diagonal() > 1e-12):
        target = B[j] @ gram + (aims[j] - AtA[j] @ B @ gram) / AtA[j, j]
        minimise_on_simplex(gram, target[None], B[j : j + 1])
    used = B.any(axis=0)
    return Mixing(rows[used], B[:, used])


def best_start(X: np.ndarray, k: int, n_init: int, rng: np.random.Generator) -> Mixing:
    """The best of `n_init` rough fits to a sample: from furthest-sum rows, then random ones."""
    rows = rng.permutation(len(X))[: max(_SEARCH_ROWS, k)]
    sample = X[rows]
    starts = [furthest_sum(sample, k)]
    starts += [rng.choice(len(sample), k, replace=False) for _ in range(n_init - 1)]
    fits = (alternate(sample, Mixing.pure(start), 30, 3e-3) for start in starts)
    best = min(fits, key=lambda fit: fit.loss).mixing
    return Mixing(rows[best.rows], best.weights)


def furthest_sum(X: np.ndarray, k: int) -> np.ndarray:
    """Rows that are each furthest in total from those before them (Mørup and Hansen)."""
    chosen = [int(np.einsum("ij,ij->i", X, X).argmax())]
    total = np.zeros(len(X))
    while len(chosen) < k:
        distances = np.linalg.norm(X - X[chosen[-1]], axis=1)
        total += np.where(distances > 0, distances, -np.inf)  # nor a copy of a chosen row
        chosen.append(int(total.argmax()))
    return np.array(chosen)


def elbow(X: np.ndarray, rng: np.random.Generator) -> int:
    """The number of archetypes whose loss lies furthest below the chord of the loss curve.

    It never exceeds the rank of the rows, as a hull with an inside could not rank those in it.
    """
    sample = X[rng.permutation(len(X))[:_ELBOW_ROWS]]
    sample = sample - sample.mean(axis=0)
    gram = sample.T @ sample if len(sample) > X.shape[1] else sample @ sample.T
    most = min(int(np.linalg.matrix_rank(gram, hermitian=True, rtol=1e-10)), _MOST_ARCHETYPES)
    if most <= 2:
        return max(most, 1)
    order = furthest_sum(sample, most + 1)
    losses = [gram.trace()]
    losses += [alternate(sample, Mixing.pure(order[:k]), 4, 0.03).loss for k in range(2, most + 2)]
    below = np.linspace(losses[0], losses[-1], most + 1) - losses
    return 2 + int(below[1:-1].argmax())
