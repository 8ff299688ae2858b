from dataclasses import dataclass

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.convex.base import ArchetypeDetector
from hullwatch.errors import InputError
from hullwatch.numerics.archetypes import Mixing, best_start
from hullwatch.numerics.archetypoids import Choice, SwapSearch, nearest_rows

_MOST_PAIRS = 10**8  # of a row and a candidate, for one archetypoid in one round
_MOST_CENTRAL = 0.8  # the share of the rows from which a robust search also starts


@dataclass(eq=False, repr=False)
class Archetypoids(ArchetypeDetector):
    """The distance from the hull of a few actual rows (Vinué, Epifanio and Alemany).

    The search starts at the rows nearest to the archetypes, and swaps while the loss falls.
    `support_` holds the numbers of the rows chosen.

    Parameters
    ----------
    n_components : the number of archetypoids; "auto" takes the elbow of the archetypes' loss.
    loss : "squared", or "bisquare", in which a far row costs no more than a fairly far one.
    quantile : of the residual norms, at which the bisquare levels off.
    n_candidates : how many of the most promising rows to try in each place. None tries them
        all, as the paper does, which takes quadratic time and is limited to 10,000 rows.
    max_iter : the most rounds of swaps.

    >>> corners = np.array([[0.0, 0.0], [4.0, 0.0], [0.0, 4.0]])
    >>> x = np.vstack([corners, np.random.default_rng(0).dirichlet([1] * 3, 200) @ corners])
    >>> np.sort(Archetypoids(n_components=3).fit(x).support_)
    array([0, 1, 2])
    """

    loss: str = "squared"
    quantile: float = 0.8
    n_candidates: int | None = 20
    max_iter: int = 50

    def _solve(
        self, X: np.ndarray, k: int, start: Mixing | None, rng: np.random.Generator
    ) -> Mixing:
        settings.choice("loss", self.loss, ["squared", "bisquare"])
        settings.share("quantile", self.quantile)
        settings.count("max_iter", self.max_iter)
        if start is not None:  # a refit only replaces the archetypoids that it has lost
            return Mixing.pure(nearest_rows(X, start.archetypes(X), distinct=True))
        rows, self.objective_, self.n_iter_, self.converged_ = self._choose(X, k, rng)
        return Mixing.pure(rows)

    def _choose(self, X: np.ndarray, k: int, rng: np.random.Generator) -> Choice:
        self._candidates(len(X))
        search, pools = self._search(X), [X]
        if self.loss == "bisquare":  # outliers attract archetypes, and swaps may not undo that
            pools.append(X[np.argsort(search.lengths)[: max(int(_MOST_CENTRAL * len(X)), k)]])
        archetypes = (best_start(pool, k, 1, rng).archetypes(pool) for pool in pools)
        choices = (self._improve(search, nearest_rows(X, Z, distinct=True)) for Z in archetypes)
        return min(choices, key=lambda choice: choice.loss)

    def _search(self, X: np.ndarray) -> SwapSearch:
        return SwapSearch(X, self.quantile if self.loss == "bisquare" else None)

    def _improve(self, search: SwapSearch, start: np.ndarray) -> Choice:
        return search.improve(start, self._candidates(len(search.X)), self.max_iter)

    def _candidates(self, n: int) -> int:
        if self.n_candidates is not None:
            return settings.count("n_candidates", self.n_candidates)
        if n * n > _MOST_PAIRS:
            raise InputError(
                f"trying every swap is limited to {_MOST_PAIRS**0.5:,.0f} rows, not {n:,}: "
                "set n_candidates, or use Archetypes"
            )
        return n
