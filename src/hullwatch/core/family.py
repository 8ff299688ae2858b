"""How a family of detectors announces itself to the registry, without importing its methods."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Entry:
    name: str
    module: str
    when: str  # to choose it
    scores_new_rows: bool = True  # False for a method that only scores the sample it was given

    def load(self) -> Any:
        return getattr(import_module(self.module), self.name)


@dataclass(frozen=True)
class Family:
    name: str
    entries: list[Entry]
    parts: dict[str, str] = field(default_factory=dict)  # its dataclasses that model files hold
