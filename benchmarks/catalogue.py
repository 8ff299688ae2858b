"""Write the table in docs/detectors.md: each detector at its defaults on ADBench.

Name detectors to measure only those; the others keep the figures that the page has.
"""

import re
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from datasets import Task, adbench
from sklearn.metrics import average_precision_score, roc_auc_score

import hullwatch as hw
from hullwatch.core.family import Entry
from hullwatch.core.registry import FAMILIES

PAGE = Path(__file__).parents[1] / "docs/detectors.md"
HEADER = "| Family | Detector | Choose it for | AUROC | AP | Seconds | Sets |"


def scores(entry: Entry, task: Task) -> np.ndarray:
    if entry.scores_new_rows:
        return entry.load()().fit(task.train).anomaly_score(task.test)
    return entry.load()().compare(task.train, task.test)[0]


def measure(entry: Entry, tasks: list[Task]) -> str:
    scores(entry, min(tasks, key=lambda task: task.test.size))  # compiles, untimed
    results = []
    for task in tasks:
        start = time.perf_counter()
        try:
            found = scores(entry, task)
        except hw.InputError:  # past the method's stated limit
            continue
        taken = time.perf_counter() - start
        pair = task.labels, found
        results.append((roc_auc_score(*pair), average_precision_score(*pair), taken))
    auroc, precision, seconds = np.mean(results, axis=0)
    return f"{auroc:.3f} | {precision:.3f} | {seconds:.2f} | {len(results)}"


def main(folder: Path, names: list[str]) -> None:
    tasks = list(adbench(folder, clean=True, seeds=(0,)))
    before, _, old = PAGE.read_text().partition(HEADER)
    figures = dict(re.findall(r"^\|[^|]*\| `(\w+)` \|[^|]*\| (.*) \|$", old, re.M))
    lines = [HEADER, "|---|---|---|---|---|---|---|"]
    for family in FAMILIES:
        for entry in family.entries:
            if entry.name in names or not names:
                figures[entry.name] = measure(entry, tasks)
                print(entry.name, figures[entry.name], flush=True)
            measured = figures.get(entry.name, " | | | ")
            lines.append(f"| {family.name} | `{entry.name}` | {entry.when} | {measured} |")
    PAGE.write_text(before + "\n".join(lines) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]), sys.argv[2:])
