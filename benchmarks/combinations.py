"""What a few labels gain on ADBench, and the thin baselines beside the same methods in peers.

python benchmarks/combinations.py DATA labels|baselines [SEED...]
"""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from datasets import Task, adbench
from sklearn import cluster, neighbors
from sklearn.preprocessing import StandardScaler

import hullwatch as hw
from hullwatch.evaluation.metrics import auroc, average_precision
from hullwatch.tables.frames import as_rows

LABEL_COUNTS = (0, 3, 10)

Run = tuple[str, np.ndarray, Callable[[], np.ndarray]]  # a title, test labels, and their scoring


def scores(name: str, train: np.ndarray, test: np.ndarray, y: np.ndarray | None = None):
    model = hw.make_detector(name)
    model._learn(as_rows(train), y)  # a fit without calibration, which ranking does not need
    return model.anomaly_score(test)


def with_labels(task: Task) -> Iterator[Run]:
    """Up to half of the anomalies leave the test rows, and some of those are given as labels."""
    spare = np.flatnonzero(task.labels)[: min(max(LABEL_COUNTS), task.labels.sum() // 2)]
    test, labels = np.delete(task.test, spare, axis=0), np.delete(task.labels, spare)
    for name in ("AutoDetector", "ConvexCombination"):
        for count in LABEL_COUNTS:
            train = np.vstack([task.train, task.test[spare[:count]]])
            y = np.arange(len(train)) >= len(task.train)
            yield f"{name}, {count} labels", labels, partial(scores, name, train, test, y)


def baselines(task: Task) -> Iterator[Run]:
    for name in ("KMeans", "DBSCAN", "RoughSet", "CenterDistance", "Divergence"):
        yield name, task.labels, partial(scores, name, task.train, task.test)
    yield "AdaptiveDivergence", task.labels, partial(adapted, task.train, task.test)
    train, test = map(StandardScaler().fit(task.train).transform, (task.train, task.test))
    yield "scikit-learn KMeans", task.labels, partial(peer_kmeans, train, test)
    eps = hw.DBSCAN().fit(task.train).eps_
    yield "scikit-learn DBSCAN, our eps", task.labels, partial(peer_dbscan, train, test, eps)


def adapted(train: np.ndarray, test: np.ndarray) -> np.ndarray:
    return hw.AdaptiveDivergence().fit(train, unlabeled=test).anomaly_score(test)


def peer_kmeans(train: np.ndarray, test: np.ndarray) -> np.ndarray:
    return cluster.KMeans(random_state=0).fit(train).transform(test).min(axis=1)


def peer_dbscan(train: np.ndarray, test: np.ndarray, eps: float) -> np.ndarray:
    cores = cluster.DBSCAN(eps).fit(train).components_
    return neighbors.NearestNeighbors(n_neighbors=1).fit(cores).kneighbors(test)[0][:, 0]


def main(folder: str, part: str, *seeds: str) -> None:
    runs, figures = {"labels": with_labels, "baselines": baselines}[part], defaultdict(list)
    for task in adbench(Path(folder), clean=True, seeds=tuple(map(int, seeds or "0"))):
        for title, labels, score in runs(task):
            start = time.perf_counter()
            found = score()
            seconds = time.perf_counter() - start
            figures[title].append([auroc(labels, found), average_precision(labels, found), seconds])
    print(f"{'':32}{'AUROC':>8}{'AP':>8}{'seconds':>8}")
    for title, rows in figures.items():
        print(f"{title:32}" + "".join(f"{mean:8.3f}" for mean in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main(*sys.argv[1:])
