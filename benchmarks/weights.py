"""How much of AutoDetector's accuracy comes from tuning its weights to these very sets?

Weights are searched on four fifths of the sets and judged on the rest, beside equal weights and
the shipped ones. The figures are for the blend alone.
"""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
from datasets import Task, adbench, oddbench

from hullwatch.auto.auto_detector import WEIGHTS, AutoDetector
from hullwatch.auto.geometry import centre_and_spread
from hullwatch.tables.frames import as_rows


class Case(NamedTuple):
    members: np.ndarray  # standardised scores of the test rows
    labels: np.ndarray


class Recorder(AutoDetector):
    def _fit_members(self, cells, rng):
        self.recorded = super()._fit_members(cells, rng)
        return self.recorded


def case(task: Task) -> Case:
    model = Recorder(contaminated=task.train is None)
    model.fit_scores(task.test if task.train is None else task.train)
    rows, own, _ = model.recorded
    spread = centre_and_spread(own)[1]
    if task.train is None:
        return Case(own / spread, task.labels[rows])
    return Case(model._members(model.schema_.cells(as_rows(task.test)))[0] / spread, task.labels)


def quality(case: Case, weights: np.ndarray) -> np.ndarray:
    """(weight vectors, 2) AUROC and average precision."""
    hits = case.labels[np.argsort(-weights @ case.members.T, axis=1)]
    found, n_anomalies = hits.cumsum(axis=1), case.labels.sum()
    auroc = (found * (1 - hits)).sum(axis=1) / (len(case.labels) - n_anomalies)
    precision = (hits * found / np.arange(1, len(case.labels) + 1)).sum(axis=1)
    return np.column_stack([auroc, precision]) / n_anomalies


def main(folder: Path) -> None:
    rng = np.random.default_rng(0)
    for setting, shipped in WEIGHTS.items():
        clean = setting == "clean"
        tried = np.vstack([np.ones_like(shipped), shipped, rng.dirichlet(2 + 0 * shipped, 200)])
        suites = {"ADBench": adbench(folder, clean, (0,)), "OddBench": oddbench(folder, clean)}
        results = {
            name: np.array([quality(case(t), tried) for t in tasks])
            for name, tasks in suites.items()
        }
        folds = {name: rng.permutation(len(found)) % 5 for name, found in results.items()}
        chosen = []
        for fold in range(5):
            merit = sum(results[name][folds[name] != fold].mean(axis=0) for name in suites) @ [
                1,
                0.6,
            ]
            chosen.append(2 + merit[2:].argmax())
        for name, found in results.items():
            held_out = found[np.arange(len(found)), np.array(chosen)[folds[name]]]
            rows = {"equal": found[:, 0], "cross-validated": held_out, "shipped": found[:, 1]}
            listed = (f"{k} {v[:, 0].mean():.3f} / {v[:, 1].mean():.3f}" for k, v in rows.items())
            print(f"{name}, {setting}: {'; '.join(listed)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
