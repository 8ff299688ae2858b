"""The rows that a fit learns from, and what else the user knows of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hullwatch.errors import InputError


@dataclass(frozen=True, eq=False)
class Sample:
    """Matrices of cells. Rows labelled as anomalies are kept apart from the start, so that they
    shape neither the column statistics nor the threshold."""

    cells: np.ndarray
    sample_weight: np.ndarray | None = None
    anomalies: np.ndarray | None = None
    unlabeled: np.ndarray | None = None
    rows: np.ndarray | None = None  # where `cells` stood in the input, if they are not all of it

    @classmethod
    def split(
        cls, cells: np.ndarray, y: Any, sample_weight: Any, unlabeled: np.ndarray | None
    ) -> "Sample":
        """Set aside the rows that `y` marks as anomalies, and drop those of weight zero."""
        if unlabeled is not None and not len(unlabeled):
            raise InputError("the unlabeled sample has no rows")
        if y is None and sample_weight is None:
            return cls(cells, unlabeled=unlabeled)
        n = len(cells)
        marked = np.zeros(n, bool) if y is None else anomaly_labels(y, n)
        weights = np.ones(n) if sample_weight is None else _row_weights(sample_weight, n)
        rows, anomalies = np.flatnonzero(~marked & (weights > 0)), cells[marked & (weights > 0)]
        return cls(
            cells[rows],
            None if sample_weight is None else weights[rows],
            anomalies if len(anomalies) else None,
            unlabeled,
            rows if len(rows) < n else None,
        )

    def extras(self, features: Callable[[np.ndarray], np.ndarray]) -> dict[str, np.ndarray]:
        """The keyword arguments for `_fit`: whichever of the three the user gave."""
        tables = {"anomalies": self.anomalies, "unlabeled": self.unlabeled}
        found = {name: features(cells) for name, cells in tables.items() if cells is not None}
        return found | ({} if self.sample_weight is None else {"sample_weight": self.sample_weight})

    def fold(self, kept: np.ndarray, held: np.ndarray) -> "Sample":
        """For a refit on `kept`. Users go on to score the unlabeled rows, which the fit has seen,
        so the `held` rows join those to be judged on the same terms."""
        weights = None if self.sample_weight is None else self.sample_weight[kept]
        unlabeled = (
            None if self.unlabeled is None else np.vstack([self.unlabeled, self.cells[held]])
        )
        return replace(self, cells=self.cells[kept], sample_weight=weights, unlabeled=unlabeled)


def anomaly_labels(y: Any, n: int) -> np.ndarray:
    """Which of `n` rows are known anomalies: those labelled 1 or True."""
    labels = _per_row("y", y, n)
    if (labels == -1).any() and (labels == 1).mean() > 0.5:
        raise InputError(
            "y must be 1 for an anomaly, but here 1 seems to mean normal: pass y == -1"
        )
    return labels == 1


def _row_weights(sample_weight: Any, n: int) -> np.ndarray:
    weights = _per_row("sample_weight", sample_weight, n)
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise InputError("sample weights must be finite, not negative, and not all zero")
    return weights


def _per_row(name: str, values: Any, n: int) -> np.ndarray:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold numbers or booleans") from None
    if numbers.shape != (n,):
        raise InputError(f"{name} must have one value for each of {n} rows, not {numbers.shape}")
    return numbers
