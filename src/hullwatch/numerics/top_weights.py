"""Simplex weights that lift a few known anomalies above the top of the other rows' scores.

With s = scores @ w, and t the mean of the highest `top` share of s over the other rows:

    minimise  mean over anomalies of max(0, margin + t - s)  +  shrinkage / m * KL(w, prior)

for m anomalies. This is a convex variant of Grill and Pevny's accuracy at the top, whose t is a
quantile. The loss is piecewise linear in a handful of weights, so cutting planes solve it in a
few dozen passes over the rows, and their dual bounds the distance from the optimum.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import rel_entr

from hullwatch.errors import warn_stopped_short


class TopWeights(NamedTuple):
    weights: np.ndarray
    objective: float
    duality_gap: float
    n_iter: int
    converged: bool


def top_weights(
    others: np.ndarray,
    anomalies: np.ndarray,
    prior: np.ndarray | None = None,
    *,
    top: float = 0.1,
    margin: float = 1.0,
    shrinkage: float = 0.5,
    tol: float = 5e-6,
    max_iter: int = 1000,
) -> TopWeights:
    """Weigh the columns of two score matrices, whose columns each spread about one unit.

    `prior` is uniform by default; a column to which it gives nothing gets nothing.

    >>> others = np.random.default_rng(0).normal(size=(500, 3))
    >>> int(top_weights(others, others[:10] + [0, 3, 0]).weights.argmax())
    1
    """
    prior = np.ones(others.shape[1]) if prior is None else prior
    prior = prior / prior.sum()
    n_top, penalty = math.ceil(round(top * len(others), 9)), shrinkage / len(anomalies)
    cuts, shares = np.empty((0, len(prior))), np.empty(0)
    weights, best, upper, lower = prior, prior, math.inf, 0.0
    for n_iter in range(1, max_iter + 1):
        cut = _tangent(others, anomalies, weights, n_top, margin)
        objective = float(cut @ weights + penalty * rel_entr(weights, prior).sum())
        if objective < upper:
            best, upper = weights, objective
        if upper - lower <= tol * max(upper, 1e-3):
            return TopWeights(best, upper, max(upper - lower, 0.0), n_iter, True)
        cuts, shares = np.vstack([cuts, cut]), np.append(shares, 0.0 if len(shares) else 1.0)
        shares = _best_shares(cuts, shares, prior, penalty)
        bound, weights = _dual(shares @ cuts, prior, penalty)
        lower = max(lower, bound)
        kept = (shares > 1e-12) | (np.arange(len(cuts)) >= len(cuts) - 2 * len(prior))
        cuts, shares = cuts[kept], shares[kept]
    message = f"the weights are within {upper - lower:.1e} of the optimum after {max_iter} rounds"
    warn_stopped_short(message)
    return TopWeights(best, upper, upper - lower, max_iter, False)


def _tangent(
    others: np.ndarray, anomalies: np.ndarray, weights: np.ndarray, n_top: int, margin: float
) -> np.ndarray:
    """A vector whose product with any simplex weights is at most the loss, and equals it here."""
    highest = np.argpartition(others @ weights, -n_top)[-n_top:]
    shortfalls = margin + others[highest].mean(axis=0) - anomalies
    return shortfalls[shortfalls @ weights > 0].sum(axis=0) / len(anomalies)


def _dual(slope: np.ndarray, prior: np.ndarray, penalty: float) -> tuple[float, np.ndarray]:
    """The least of slope @ w + penalty * KL(w, prior) on the simplex, and where it lies."""
    slope = np.where(prior > 0, slope, np.inf)
    tilted = prior * np.exp((slope.min() - slope) / penalty)
    return float(slope.min() - penalty * np.log(tilted.sum())), tilted / tilted.sum()


def _best_shares(
    cuts: np.ndarray, start: np.ndarray, prior: np.ndarray, penalty: float
) -> np.ndarray:
    """The mixture of the cuts that gives the highest bound. Any mixture gives a true one."""

    def cost(shares: np.ndarray) -> tuple[float, np.ndarray]:
        bound, weights = _dual(shares @ cuts, prior, penalty)
        return -bound, -cuts @ weights

    shares = minimize(
        cost,
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * len(start),
        constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1, "jac": np.ones_like},
        options={"ftol": 1e-15, "maxiter": 200},
    ).x.clip(min=0)
    return shares / shares.sum()
