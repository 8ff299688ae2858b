from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hullwatch.detectors.ratio.bumps import heights
from hullwatch.detectors.ratio.kernel_ratio import KernelRatio
from hullwatch.numerics.kernels import squared_distances
from hullwatch.numerics.least_squares_ratio import left_out_losses, moments, ridge_solve


@dataclass(eq=False, repr=False)
class KuLSIF(KernelRatio):
    """Least-squares ratio fitting in the kernel's own space (Kanamori, Suzuki and Sugiyama, 2012).

    The `penalty` is on the function's norm, so coefficients may be negative, and the ratio is
    clipped at zero. The centres come from both samples. With as many of them as there are rows,
    this is the paper's estimator; with fewer, it is the best function that they span, at a cost
    linear in the rows. See `KernelRatio` for the parameters.

    >>> rng = np.random.default_rng(0)
    >>> narrow, wide = rng.normal(0, 1, (2000, 1)), rng.normal(0, 2, (2000, 1))
    >>> KuLSIF().fit(narrow, unlabeled=wide).ratio([[0], [5]]).round()
    array([2., 0.])
    """

    _automatic_penalties: ClassVar[tuple[float, ...]] = (0.1, 0.01, 0.001)

    def _centres(self, top: np.ndarray, bottom: np.ndarray, size: int) -> np.ndarray:
        from_bottom = bottom[: max(size // 4, size - len(top))]
        return np.vstack([top[: size - len(from_bottom)], from_bottom])

    def _solve(
        self, top: np.ndarray, bottom: np.ndarray, centres: np.ndarray, bandwidth: float
    ) -> np.ndarray:
        basis = _orthonormal_basis(centres, bandwidth)
        H, h = moments(top, bottom @ basis)
        return basis @ ridge_solve(H, h @ basis, self.penalty_)

    def _losses(
        self,
        top: np.ndarray,
        bottom: np.ndarray,
        centres: np.ndarray,
        bandwidth: float,
        penalties: list[float],
    ) -> np.ndarray:
        basis = _orthonormal_basis(centres, bandwidth)
        return left_out_losses(top @ basis, bottom @ basis, 0.0, penalties, clip=False)


def _orthonormal_basis(centres: np.ndarray, bandwidth: float) -> np.ndarray:
    """Combinations of the bumps, in which the function's norm is that of its coefficients."""
    gram = heights(squared_distances(centres, centres), bandwidth)
    values, vectors = np.linalg.eigh(gram)
    sound = values > 1e-9 * values[-1]
    return vectors[:, sound] / np.sqrt(values[sound])
