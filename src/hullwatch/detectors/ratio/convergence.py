"""Publishing a solver's certificate on the model that used it."""

import numpy as np

from hullwatch.errors import warn_stopped_short
from hullwatch.numerics.optimum import Optimum


class Certified:
    """A model whose fit is a convex program."""

    def _accept(self, optimum: Optimum) -> np.ndarray:
        x, self.objective_, self.duality_gap_, n_iter, self.converged_ = optimum
        self.n_iter_ = max(n_iter, 1)  # as scikit-learn counts a start that is already optimal
        if not self.converged_:
            warn_stopped_short(
                f"{type(self).__name__} stopped after {n_iter} iterations, up to "
                f"{self.duality_gap_:.2g} above its optimum; raise max_iter"
            )
        return x
