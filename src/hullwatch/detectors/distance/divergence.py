from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hullwatch.detectors.distance.center_distance import CenterDistance
from hullwatch.errors import InputError
from hullwatch.tables.schema import locate


@dataclass(eq=False, repr=False)
class Divergence(CenterDistance):
    """How far a row's numbers lie below their training means, summed (Katz et al.).

    The score is sum(a * (mean - row)). It is signed, so it suits an anomaly whose direction is
    known, and is blind to the opposite one. The formula is our reconstruction from their prose.

    Parameters
    ----------
    coefficients : a, in standard units unless `scale=False`: one for each column of numbers, or a
        mapping from column names, where the others get 0. Negative means that high is anomalous.
        By default all are 1.

    >>> model = Divergence(scale=False).fit([[1, 10], [2, 20], [3, 30]])
    >>> model.anomaly_score([[0, 15], [2, 90]])
    array([  7., -70.])
    """

    coefficients: Sequence[float] | Mapping[str, float] | None = None

    signed: ClassVar[bool] = True  # a row far out on the other side scores low, by design

    def _fit(self, X: np.ndarray, rng: np.random.Generator) -> None:
        super()._fit(X, rng)
        self.coef_ = self._coefficients([c.name for c in self.schema_.scored if c.levels is None])

    def _coefficients(self, names: list[str]) -> np.ndarray:
        if not names:
            raise InputError("Divergence needs a column of numbers; for categories try RoughSet")
        given = np.ones(len(names)) if self.coefficients is None else self.coefficients
        if isinstance(given, Mapping):
            columns = locate(list(given), names, "the numeric part of the table")
            by_column = dict(zip(columns, given.values(), strict=True))
            given = [by_column.get(j, 0.0) for j in range(len(names))]
        values = np.asarray(given, dtype=object)
        numbers = all(
            isinstance(a, int | float | np.number) and np.isfinite(a) for a in values.flat
        )
        if values.shape != (len(names),) or not numbers or not values.any():
            raise InputError(
                f"coefficients must be {len(names)} finite numbers, one for each column of "
                f"numbers and not all 0, not {self.coefficients!r}"
            )
        return values.astype(float)

    def _score(self, X: np.ndarray) -> np.ndarray:
        numbers = slice(len(self.coef_))  # they come before the axes of any categories
        return np.einsum("ij,j->i", self.centre_[numbers] - X[:, numbers], self.coef_)
