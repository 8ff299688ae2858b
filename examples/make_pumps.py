"""Simulate a fleet of pumps, with five planted faults. It wrote `pumps.csv` and `healthy.csv`."""

import sys
from pathlib import Path

import numpy as np
import polars as pl

SITES = {"Bergen": "Norway", "Cork": "Ireland", "Dundee": "Scotland", "Esbjerg": "Denmark"}
SPEEDS = {"eco": 1000, "normal": 1500, "boost": 2000}
FAULTS = {
    112: {"load": 42.0, "current": 20.0},
    305: {"vibration": 9.4},
    487: {"mode": "eco", "speed": 1990},
    640: {"site": "Bergen", "country": "Norwey"},
    871: {"voltage": None},
}


def simulate(n: int, seed: int) -> pl.DataFrame:
    rng = np.random.default_rng(seed)
    sites, modes = rng.choice(list(SITES), n), rng.choice(list(SPEEDS), n)
    load = rng.uniform(20, 80, n).round()
    return pl.DataFrame(
        {
            "reading": np.arange(n) + 1000 * seed + 1,
            "site": sites,
            "country": [SITES[site] for site in sites],
            "mode": modes,
            "speed": [SPEEDS[mode] + round(rng.normal(0, 20)) for mode in modes],
            "load": load,
            "current": (0.3 * load + rng.normal(0, 0.3, n)).round(1),
            "vibration": rng.normal(3, 0.4, n).round(2),
            "voltage": rng.normal(400, 2, n).round(1),
        }
    )


def main(folder: Path) -> None:
    simulate(1000, seed=0).write_csv(folder / "healthy.csv")
    faulty = simulate(1000, seed=1)
    for row, cells in FAULTS.items():
        for name, value in cells.items():
            faulty[row, name] = value
    faulty.write_csv(folder / "pumps.csv")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
