"""The benchmark tables, split as docs/benchmarks.md describes."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

MOST_ROWS = 10_000


class Task(NamedTuple):
    name: str
    train: np.ndarray | None  # None: the test rows are scanned without a clean reference
    test: np.ndarray
    labels: np.ndarray


def adbench(folder: Path, clean: bool, seeds: tuple[int, ...] = (0, 1, 2)) -> Iterator[Task]:
    for path in sorted((folder / "adbench").glob("*.npz")):
        with np.load(path) as file:
            X, y = file["X"].astype(float), file["y"].astype(int)
        for seed in seeds:
            rng = np.random.default_rng(seed)
            normal, anomalous = (rng.permutation(np.flatnonzero(y == label)) for label in (0, 1))
            if len(y) > MOST_ROWS:
                anomalous = anomalous[: max(30, round(MOST_ROWS * y.mean()))]
                normal = normal[: MOST_ROWS - len(anomalous)]
            train, rest = np.split(normal, [len(normal) // 2 if clean else 0])
            test = rng.permutation(np.concatenate([rest, anomalous]))
            yield Task(path.stem, X[train] if clean else None, X[test], y[test])


def oddbench(folder: Path, clean: bool) -> Iterator[Task]:
    for path in sorted((folder / "oddbench").glob("*.npz")):
        with np.load(path) as file:
            train, test = file["train"].astype(float), file["test"].astype(float)
            yield Task(path.stem, train if clean else None, test, file["test_labels"].astype(int))
