"""A function made of Gaussian bumps, and the search for their width."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hullwatch.core import settings
from hullwatch.errors import InputError
from hullwatch.numerics.kernels import squared_distances
from hullwatch.numerics.threads import map_rows

_FLOOR = 0.01  # of the mean bump
_WIDTHS = 2.0 ** np.arange(1, -5.1, -0.5)  # in median distances
_PATIENCE = 2
_MOST_CENTRES = 5000


@dataclass(frozen=True, eq=False)
class Bumps:
    """The sum over centres of coefficient * exp(-|x - centre|^2 / (2 bandwidth^2)).

    With `own`, the rows are training rows, and those that are centres get no lift from that.
    """

    centres: np.ndarray
    coefficients: np.ndarray
    bandwidth: float

    def value(self, X: np.ndarray) -> np.ndarray:
        def block(rows: np.ndarray) -> np.ndarray:
            return (
                heights(squared_distances(rows, self.centres), self.bandwidth) @ self.coefficients
            )

        return map_rows(block, X)

    def minus_log(self, X: np.ndarray, own: bool = False) -> np.ndarray:
        """It never underflows, and a faint copy of every bump grades it where the sum is 0."""

        def block(rows: np.ndarray) -> np.ndarray:
            squares = self.squares(rows, own)
            nearest = squares.min(axis=1)
            squares -= nearest[:, None]
            bumps = heights(squares, self.bandwidth)
            total = np.maximum(bumps @ self.coefficients, 0) + _FLOOR * bumps.mean(axis=1)
            return nearest / (2 * self.bandwidth**2) - np.log(total)

        return map_rows(block, X)

    def squares(self, X: np.ndarray, own: bool) -> np.ndarray:
        return (unvouched_squares if own else squared_distances)(X, self.centres)


def heights(squares: np.ndarray, bandwidth: float) -> np.ndarray:
    """Bumps at these squared distances, floored so that not even their products are denormal."""
    exponents = squares * (-0.5 / bandwidth**2)
    return np.exp(np.maximum(exponents, -100.0, out=exponents), out=exponents)


def unvouched_squares(X: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Squared distances, where a row that is a centre lies as far from it as from the next one."""
    squares = squared_distances(X, centres)
    nearest = squares.argmin(axis=1)
    rows = np.flatnonzero((centres[nearest] == X).all(axis=1))
    if len(centres) > 1:
        squares[rows, nearest[rows]] = np.partition(squares[rows], 1, axis=1)[:, 1]
    return squares


def typical_distance(squares: np.ndarray) -> float:
    """The median distance, leaving aside those that are zero but for rounding."""
    apart = squares[squares > 1e-12 * np.median(squares.max(axis=-1))]
    return float(np.sqrt(np.median(apart))) if apart.size else 1.0


def candidates(
    name: str, value: Any, automatic: Sequence[float], or_zero: bool = False
) -> list[float]:
    """The values to try for a parameter that is "auto", a number or a list of numbers."""
    if isinstance(value, str) and value == "auto":
        return list(automatic)
    values = value if isinstance(value, list | tuple | np.ndarray) and len(value) else [value]
    return [settings.positive(name, item, or_zero) for item in values]


def centre_count(value: Any) -> int:
    if settings.count("n_centres", value) > _MOST_CENTRES:
        raise InputError(f"n_centres must be at most {_MOST_CENTRES:,}: its cube sets the cost")
    return int(value)


def bandwidths(value: Any, centres: np.ndarray) -> list[float]:
    """The bandwidths to try, widest first."""
    some = centres[:100]
    automatic = typical_distance(squared_distances(some, some)) * _WIDTHS
    return sorted(candidates("bandwidth", value, automatic.tolist()), reverse=True)


def search(
    losses: Callable[[float], np.ndarray],
    widths: list[float],
    penalties: list[float],
    between: bool,
) -> tuple[float, float]:
    """Narrow the bumps until that stops helping. `losses(width)` has an entry for each penalty.

    With `between`, the width is the vertex of the parabola through the best and its neighbours.
    """
    table: list[np.ndarray] = []
    for width in widths:
        table.append(losses(width))
        row, column = divmod(int(np.argmin(table)), len(penalties))
        if len(table) > max(row + _PATIENCE, 4):
            break
    width = widths[row]
    if between and 0 < row < len(table) - 1:
        wider, best, narrower = (entry[column] for entry in table[row - 1 : row + 2])
        if 0 < (bend := wider + narrower - 2 * best) < np.inf:
            width *= (widths[row + 1] / width) ** ((wider - narrower) / bend / 2)
    return float(width), penalties[column]
