"""Spreading fixed chunks of rows over threads."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from hullwatch.errors import InputError
from hullwatch.numerics import progress

Item = TypeVar("Item")
Result = TypeVar("Result")

_n_jobs: ContextVar[int | None] = ContextVar("n_jobs", default=None)


@contextmanager
def thread_limit(n_jobs: int | None) -> Iterator[None]:
    """Use `n_jobs` threads within the block: -1 is all cores, and None changes nothing."""
    if not isinstance(n_jobs, Integral | None):
        raise InputError(f"n_jobs must be a whole number, not {n_jobs!r}")
    token = _n_jobs.set(_n_jobs.get() if n_jobs is None else n_jobs)
    try:
        yield
    finally:
        _n_jobs.reset(token)


def thread_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `work` to each item, in a pool made for this call so that forks stay safe."""
    if len(items) <= 1:
        return [work(item) for item in items]
    threads = min(_thread_count(), len(items))
    pool = ThreadPoolExecutor(threads, initializer=_n_jobs.set, initargs=(1,))
    results = []
    with _SERIAL_BLAS:
        try:
            for result in pool.map(work, items) if threads > 1 else map(work, items):
                results.append(result)
                progress.advance(len(results), len(items))
        finally:
            pool.shutdown(cancel_futures=True)
    return results


def chunks(n_rows: int, size: int) -> list[slice]:
    """Cut rows at fixed places, so that results do not depend on the number of threads."""
    return [slice(start, min(start + size, n_rows)) for start in range(0, max(n_rows, 1), size)]


def map_rows(work: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
    """Apply a row-wise function to cache-sized chunks of `X`, and join the results."""
    size = int(np.clip(min(2**18 // max(X.shape[1], 1), len(X) // 4), 2048, 2**14))
    return np.concatenate(thread_map(lambda rows: work(X[rows]), chunks(len(X), size)))


def _thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    n_jobs = _n_jobs.get() or -1
    return n_jobs if n_jobs > 0 else max(1, (cores or 1) + 1 + n_jobs)


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (compiled products use SciPy's BLAS, so it must be loaded)

    return ThreadpoolController()


class _SerialBlas:
    """Holds BLAS at one thread until its last user leaves, as the limit is process-wide."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if self._users == 0:
                self._limit = _controller().limit(limits=1, user_api="blas")
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._limit.restore_original_limits()


_SERIAL_BLAS = _SerialBlas()
