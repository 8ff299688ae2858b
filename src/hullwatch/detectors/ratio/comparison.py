"""Valid p-values for a table that a method has seen while fitting.

Some reference rows are hidden among the table's. A method that treats all of those alike cannot
tell a normal row of the table from them, so its rank among them is a p-value.
"""

from typing import NamedTuple

import numpy as np

from hullwatch.core.serial import serial_memory
from hullwatch.errors import InputError

_FEWEST_ROWS = 10


class Split(NamedTuple):
    kept: np.ndarray
    held: np.ndarray
    run_length: float = 1.0


def hold_out(
    cells: np.ndarray, is_number: np.ndarray, rng: np.random.Generator, most: int = 4000
) -> Split:
    """Choose half of a reference to hide: at random, or its end if its rows are a series."""
    n = len(cells)
    if n < _FEWEST_ROWS:
        raise InputError(f"the reference has {n} rows; at least {_FEWEST_ROWS} are needed")
    n_held = min(n // 2, most)
    if memory := serial_memory(cells, is_number):
        gap = min(int(2 * memory), n // 10)
        return Split(np.arange(n - n_held - gap), np.arange(n - n_held, n), max(1.0, memory / 4))
    order = rng.permutation(n)
    return Split(order[n_held:], order[:n_held])
