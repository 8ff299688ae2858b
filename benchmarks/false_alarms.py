"""False alarms on fresh normal rows over the rate asked, and findings in clean scans."""

import sys

import numpy as np
from scipy.signal import lfilter

import hullwatch as hw


def sorted_rows(rng: np.random.Generator, n: int) -> np.ndarray:
    X = rng.normal(size=(n, 1)) + 0.4 * rng.normal(size=(n, 4))
    return X[np.argsort(X[:, 0])]


DRAWS = {
    "Gaussian": lambda rng, n: rng.normal(size=(n, 5)),
    "log-normal": lambda rng, n: rng.lognormal(size=(n, 5)),
    "counts": lambda rng, n: rng.poisson([0.3, 1, 3, 10, 40], size=(n, 5)),
    "sorted": sorted_rows,
    "AR(1) 0.98": lambda rng, n: lfilter([1], [1, -0.98], rng.normal(size=(n + 300, 4)), 0)[300:],
    "300 columns": lambda rng, n: rng.normal(size=(min(n, 1000), 300)),
}
CASES = [(kind, 1000, 0.01) for kind in list(DRAWS)[:5]]
CASES += [("300 columns", 30, 0.05), ("Gaussian", 30, 0.05), ("log-normal", 300, 0.001)]


def main(detector: str, repeats: int = 20) -> None:
    for kind, n, rate in CASES:
        model, draw = hw.make_detector(detector, false_alarm_rate=rate), DRAWS[kind]
        rngs = map(np.random.default_rng, range(repeats))
        shares = [model.fit(draw(rng, n)).is_anomaly(draw(rng, 20_000)).mean() for rng in rngs]
        print(f"{kind}, {n} rows, {rate:.1%} asked: {np.mean(shares) / rate:.2f}")
    for kind in list(DRAWS)[:3]:
        tables = (DRAWS[kind](np.random.default_rng(seed), 3000) for seed in range(repeats))
        found = np.mean([hw.scan(table, detector).n_anomalies for table in tables])
        print(f"scan of 3,000 {kind} rows: {found:.2f} flagged")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "auto")
