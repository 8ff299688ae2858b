"""Whole processes: start-up, and a scan of a large CSV beside pandas and PyOD."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEER = """
import sys, pandas
from pyod.models.iforest import IForest
table = pandas.read_csv(sys.argv[1])
table["score"] = IForest(n_jobs=-1).fit(table).decision_scores_
if sys.argv[2:]:
    table.to_csv(sys.argv[2], index=False)
"""
# In a process of its own, as a child's peak memory starts from its parent's.
MAKE = """
import sys, numpy, polars
rng = numpy.random.default_rng(0)
X = rng.normal(size=(int(sys.argv[2]), 20)) @ (numpy.eye(20) + 0.3 * rng.normal(size=(20, 20)))
X[:, :5] = numpy.exp(X[:, :5] / 2)
polars.DataFrame(X).write_csv(sys.argv[1])
"""


def run(label: str, *arguments: object, repeats: int = 3, **environment: str) -> None:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        command = [sys.executable, *map(str, arguments)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - start)
        if status:
            raise SystemExit(f"{label} failed")
    print(f"{label}: {min(times):.2f} s, {usage.ru_maxrss / 1e6:.2f} GB")


def main(folder: Path) -> None:
    small, large, out = folder / "small.csv", folder / "large.csv", folder / "out.csv"
    for path, rows in ((small, 1000), (large, 1_000_000)):
        subprocess.run([sys.executable, "-c", MAKE, path, str(rows)], check=True)
    scan = "-m", "hullwatch", "scan"
    run("--help", "-m", "hullwatch", "--help", repeats=5)
    run("first ever scan", *scan, small, repeats=1, NUMBA_CACHE_DIR=str(folder / "cache"))
    run("scan of 1,000 rows", *scan, small, repeats=5)
    run("scan --out of 1,000,000 x 20", *scan, large, "--out", out, repeats=2)
    run("pandas and PyOD IForest, writing the same", "-c", PEER, large, out, repeats=1)
    run("pandas and PyOD IForest, writing nothing", "-c", PEER, large, repeats=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
