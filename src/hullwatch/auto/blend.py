"""Many members' scores as one."""

from dataclasses import dataclass

import numpy as np

from hullwatch.auto.geometry import centre_and_spread
from hullwatch.numerics.top_weights import top_weights

_SHARES = np.concatenate([np.linspace(1, 0.1, 18, endpoint=False), np.geomspace(0.1, 1e-5, 25)])


@dataclass(frozen=True, eq=False)
class Blend:
    """A convex combination of standardised scores, given as minus the log of its tail share.

    Going by rank keeps the order and removes gaps, such as the one that sets apart a small but
    legitimate group of rows. A scan would take any gap for a sign of anomalies.
    """

    weights: np.ndarray  # over each member's spread
    knots: np.ndarray  # rising values of the combination
    depths: np.ndarray  # minus the log share of training rows that reach each knot

    @classmethod
    def fit(cls, members: np.ndarray, weights: np.ndarray) -> "Blend":
        weights = weights / weights.sum() / centre_and_spread(members)[1]
        combined = np.sort(_combine(members, weights))
        n = len(combined)
        knots = np.unique(combined[n - np.ceil(_SHARES * n).astype(int)])
        return cls(weights, knots, np.log(n / (n - combined.searchsorted(knots))))

    def depth(self, members: np.ndarray) -> np.ndarray:
        combined = _combine(members, self.weights)
        beyond = combined - np.clip(combined, self.knots[0], self.knots[-1])
        return np.interp(combined, self.knots, self.depths) + 2 * beyond


def taught_weights(members: np.ndarray, anomalies: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Move the weights from `prior` toward the members that put known anomalies at the top."""
    centre, spread = centre_and_spread(members)
    return top_weights((members - centre) / spread, (anomalies - centre) / spread, prior).weights


def _combine(members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    # Equal rows must tie, whatever rounding their place in a batch brought them.
    return np.round(members @ weights, 9)
