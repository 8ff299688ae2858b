import runpy
from pathlib import Path

import numpy as np
import polars as pl

EXAMPLE = Path(__file__).parents[2] / "examples" / "octane.py"


def test_it_finds_spectra_with_an_extra_band(rng, tmp_path, capsys):
    grid = np.linspace(0, 1, 226)
    bands = np.exp(-(((grid - np.array([[0.2], [0.5], [0.7], [0.95]])) / 0.1) ** 2))
    adulterated = np.isin(np.arange(39), [4, 20, 30])
    amounts = np.column_stack([rng.dirichlet(np.ones(3), 39), 0.3 * adulterated])
    spectra = amounts @ bands + rng.normal(0, 0.002, (39, 226))
    table = pl.from_numpy(spectra, [f"V{j + 1}" for j in range(226)], orient="row")
    table.with_columns(y=88.0, outlier=adulterated.astype(int)).write_csv(tmp_path / "octane.csv")
    runpy.run_path(str(EXAMPLE))["main"](str(tmp_path / "octane.csv"))
    lines = dict(line.split(": ") for line in capsys.readouterr().out.splitlines() if ": " in line)
    assert lines["adulterated"] == "5, 21, 31"
    assert {"5", "21", "31"} <= set(found := lines["found"].split(", "))
    assert len(found) <= 5
