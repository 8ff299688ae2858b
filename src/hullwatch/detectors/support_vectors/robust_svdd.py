from dataclasses import dataclass, replace

import numpy as np

from hullwatch.core import settings
from hullwatch.detectors.support_vectors.kernel_choice import total_variance
from hullwatch.detectors.support_vectors.svdd import SVDD
from hullwatch.detectors.support_vectors.training_set import TrainingSet
from hullwatch.numerics.enclosing_ball import Ball, Solution
from hullwatch.numerics.kernel_space import KernelSpace
from hullwatch.numerics.threads import chunks, thread_map

_REFERENCE_ROWS = 255  # enough for the median and the deviation along a direction
_WIDE = 0.05  # gamma times the total variance


@dataclass(eq=False, repr=False)
class RobustSVDD(SVDD):
    """SVDD in which outlying training rows count for less (after Wang and Lan, 2020).

    A reconstruction from the paper's abstract. A row's Stahel-Donoho outlyingness o is its largest
    robust z-score along lines through random pairs of rows, in the kernel's space. Its weight is
    min(1, (median(o) / o)^2). A Gaussian kernel is widened for this step, as under a narrow one
    every far row would project onto the middle of every line.

    Parameters
    ----------
    n_directions : the number of random pairs. The rest are those of `SVDD`.

    Attributes
    ----------
    weights_ : of the normal training rows, before any sample weights.

    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> X[0] = 6
    >>> int(RobustSVDD().fit(X).weights_.argmin())
    0
    """

    n_directions: int = 500

    def _enclose(
        self, rows: TrainingSet, weights: np.ndarray, start: Ball | None, rng: np.random.Generator
    ) -> tuple[Solution, np.ndarray]:
        count, space = settings.count("n_directions", self.n_directions), rows.space
        reference = rows.points[rng.permutation(rows.places)[:_REFERENCE_ROWS]]
        if space.kind == "gaussian":
            space = replace(space, gamma=min(space.gamma, _WIDE / total_variance(reference)))
        pairs = rng.integers(len(reference), size=(2, count))
        scores = outlyingness(space, rows.points, reference, pairs)[rows.places]
        usual = float(np.median(scores)) or 1.0
        self.weights_ = (usual / np.clip(scores, usual, 1e100 * usual)) ** 2
        return super()._enclose(rows, weights * self.weights_, start, rng)


def outlyingness(
    space: KernelSpace, points: np.ndarray, reference: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """Each point's largest |p - median| / MAD, over projections p onto lines through `pairs` of
    the `reference` points, and over its squared distance from their mean."""

    def project(block: np.ndarray) -> np.ndarray:
        K = space.matrix(reference, block)
        # No line shows a point that is at right angles to all the others, but its distance does.
        distances = space.diagonal(block) - 2 * K.mean(axis=0)
        return np.vstack([K[pairs[0]] - K[pairs[1]], distances])

    known = project(reference)
    middle = _row_medians(known)
    deviations = np.abs(known - middle)
    # Where most rows tie the MAD is zero, and a share of the mean deviation stands in.
    spread = np.maximum(_row_medians(deviations), 0.1 * deviations.mean(axis=1, keepdims=True))
    spread[spread <= 1e-12 * np.abs(known[-1]).mean()] = np.inf

    def largest(part: slice) -> np.ndarray:
        return (np.abs(project(points[part]) - middle) / spread).max(axis=0)

    return np.concatenate(thread_map(largest, chunks(len(points), 128)))


def _row_medians(values: np.ndarray) -> np.ndarray:
    """As a column. A vectorised sort is several times faster than `np.median`."""
    ordered, n = np.sort(values, axis=1), values.shape[1]
    return (ordered[:, (n - 1) // 2, None] + ordered[:, n // 2, None]) / 2
