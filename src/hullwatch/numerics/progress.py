"""Telling whoever listens how long work is going. The library itself prints nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol


class Listener(Protocol):
    def stage(self, name: str) -> None: ...

    def advance(self, done: int, total: int) -> None: ...


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def stage(name: str) -> None:
    if listener := _listener.get():
        listener.stage(name)


def advance(done: int, total: int) -> None:
    if listener := _listener.get():
        listener.advance(done, total)
