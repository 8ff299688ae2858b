"""Plant shifts in a symptom score, and recover them by regression on the voice measures.

Usage: python examples/parkinsons.py parkinsons_updrs.csv.gz

The file is the UCI Parkinsons Telemonitoring table (Tsanas, Little, McSharry and Ramig). It has
no known outliers, so one recording in fifty has its score moved by 60 to 100 points.
"""

import sys

import numpy as np
import polars as pl

import hullwatch as hw

TARGET = "total_UPDRS"
NOT_VOICE = ["subject#", "age", "sex", "test_time", "motor_UPDRS"]


def main(path: str) -> None:
    table = pl.read_csv(path, infer_schema_length=None).drop(NOT_VOICE)
    rng = np.random.default_rng(0)
    rows = rng.choice(len(table), len(table) // 50, replace=False)
    planted = np.zeros(len(table))
    planted[rows] = rng.choice([-1, 1], len(rows)) * rng.uniform(60, 100, len(rows))

    clean = hw.MeanShiftRegression(TARGET).fit(table)
    spoiled = table.with_columns(pl.col(TARGET) + planted)
    model = hw.MeanShiftRegression(TARGET, contaminated=True).fit(spoiled)

    real = planted[model.shifted_] != 0
    error = np.abs(model.shifts_ - planted[model.shifted_])[real].mean()
    drift = np.abs(model.predict_target(table) - clean.predict_target(table)).mean()
    print(f"{len(table):,} recordings; the noise has a deviation of {model.scale_:.1f} points")
    print(f"recovered {real.sum()} of {len(rows)} planted shifts, and {(~real).sum()} others")
    print(f"their sizes are off by {error:.1f} points on average")
    print(f"the shifts moved the predictions by {drift:.2f} points on average")


if __name__ == "__main__":
    main(sys.argv[1])
