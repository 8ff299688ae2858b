"""The project's one way to compile a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums, without the assumption that NaN and infinity never occur.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "forceinline": True,
}


def jit(function: Function) -> Function:
    """Compile on first call, free of the GIL, and cache the result where the disk allows.

    The cache does not notice a change in another file, so keep callers beside their callees.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # no cache folder is writable
        return cast(Function, numba.njit(**_OPTIONS)(function))
