"""What a convex solver hands back."""

from typing import NamedTuple

import numpy as np


class Optimum(NamedTuple):
    x: np.ndarray
    objective: float
    gap: float  # a proven bound on how far `objective` lies above the minimum
    n_iter: int
    converged: bool
