"""Would another family earn a place in AutoDetector?

Each candidate's standardised score joins the blend with a sixth of the weight. The figures are
the changes in mean AUROC / average precision, and the candidate's time over AutoDetector's.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
from datasets import Task, adbench, oddbench
from weights import Case, quality

import hullwatch as hw
from hullwatch.auto.geometry import centre_and_spread

CANDIDATES = (
    *("SVDD", "APE", "NAPE", "ULSIF", "LogisticRatio", "LeastSquaresDetector", "Archetypes"),
    *("MeanShiftRegression", "CenterDistance", "KMeans", "DBSCAN", "RoughSet"),
)


def standardised(name: str, task: Task) -> tuple[np.ndarray, float]:
    """Scores of the test rows, with their long tail drawn in as the members' are; CPU seconds."""
    start, model = time.process_time(), hw.make_detector(name, contaminated=task.train is None)
    own = model.fit_scores(task.test if task.train is None else task.train)[0]
    scores = own if task.train is None else model.anomaly_score(task.test)
    centre, spread = centre_and_spread(own)
    own, scores = (np.arcsinh((each - centre) / spread) for each in (own, scores))
    return scores / centre_and_spread(own)[1], time.process_time() - start


def main(folder: Path, settings: list[str]) -> None:
    for setting in settings or ["clean", "dirty"]:
        clean = setting == "clean"
        suites = {"ADBench": adbench(folder, clean, (0,)), "OddBench": oddbench(folder, clean)}
        for suite, tasks in suites.items():
            results = []
            for task in tasks:
                scores, times = zip(
                    *(standardised(n, task) for n in ("auto", *CANDIDATES)), strict=True
                )
                alone = np.eye(len(scores))
                found = quality(Case(np.array(scores).T, task.labels), 5 * alone[0] + alone)
                results.append(np.column_stack([found - found[0], times]))
            means = np.mean(results, axis=0)
            for name, (auroc, precision, taken) in zip(CANDIDATES, means[1:], strict=True):
                cost = taken / means[0, 2]
                print(f"{suite} {setting}, {name}: {auroc:+.3f} / {precision:+.3f}, {cost:.1f}x")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]), sys.argv[2:])
