"""Mean AUROC / average precision of the default on ADBench and OddBench. Name peers to add them."""

import sys
import warnings
from pathlib import Path

import numpy as np
from datasets import Task, adbench, oddbench
from peers import rank
from sklearn.metrics import average_precision_score, roc_auc_score

import hullwatch as hw


def scores(method: str, task: Task) -> np.ndarray:
    if method != "hullwatch":
        return rank(method, task.train, task.test)
    if task.train is None:
        return hw.scan(task.test).scores
    return hw.AutoDetector().fit(task.train).anomaly_score(task.test)


def main(folder: Path, peers: list[str]) -> None:
    for method in ["hullwatch", *peers]:
        for suite in (adbench, oddbench):
            for clean in (True,) if method == "KCM" else (True, False):  # KCM needs clean rows
                pairs = [(task.labels, scores(method, task)) for task in suite(folder, clean)]
                auroc = np.mean([roc_auc_score(*pair) for pair in pairs])
                precision = np.mean([average_precision_score(*pair) for pair in pairs])
                setting = "clean" if clean else "dirty"
                print(f"{method}, {suite.__name__} {setting}: {auroc:.3f} / {precision:.3f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]), sys.argv[2:])
