"""Checks of parameter values, with messages that say what is allowed."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

from hullwatch.errors import InputError


def count(name: str, value: Any, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def positive(name: str, value: Any, or_zero: bool = False) -> float:
    if not _is_number(value) or value < 0 or (value == 0 and not or_zero):
        least = "0 or more" if or_zero else "above 0"
        raise InputError(f"{name} must be a number {least}, not {value!r}")
    return float(value)


def share(name: str, value: Any) -> float:
    if not _is_number(value) or not 0 < value < 1:
        raise InputError(f"{name} must be a number between 0 and 1, not {value!r}")
    return float(value)


def choice(name: str, value: Any, options: Collection[Any]) -> Any:
    if value not in list(options):
        raise InputError(f"{name} must be one of {', '.join(map(str, options))}, not {value!r}")
    return value


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def one_rate(false_alarm_rate: float | None, fdr: float | None) -> None:
    if false_alarm_rate is not None and fdr is not None:
        raise InputError("give a false-alarm rate or a false discovery rate, not both")
    for name, rate in (("false_alarm_rate", false_alarm_rate), ("fdr", fdr)):
        if rate is not None:
            share(name, rate)


def generator(random_state: Any) -> np.random.Generator:
    """A generator of our own, from any of the seeds that scikit-learn and NumPy users pass."""
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    elif random_state is not None and not isinstance(random_state, np.random.Generator):
        count("random_state", random_state, least=0)
    return np.random.default_rng(random_state)
