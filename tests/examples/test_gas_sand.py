import runpy
from pathlib import Path

import numpy as np
import polars as pl
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "gas_sand.py"


@pytest.fixture
def well(tmp_path, rng):
    """100 brine sands, 20 oil sands and 180 shales. Gas lowers a sand's Vp/Vs."""
    facies = np.repeat([1.0, 2.0, 4.0], [100, 20, 180])
    sand = facies < 4
    ratio = rng.normal(np.where(sand, 2.2, 2.4), 0.1)
    logs = {"VPVS": ratio, "LFC": facies, "VPVS_FRMG": ratio - 0.4 * sand}
    pl.DataFrame(logs | {"LFC_G": np.where(sand, 3.0, 4.0)}).write_csv(tmp_path / "well.csv")
    return str(tmp_path / "well.csv")


def test_the_divergence_finds_the_gas_best(well):
    example = runpy.run_path(str(EXAMPLE))
    found = example["compare"](example["records"](well), n_train=20, n_runs=10, rate=0.15)
    assert (found.n_train, found.n_anomalies, found.n_normal) == (20, 120, 260)
    assert found["divergence"].auroc.value > max(0.98, found["distance"].auroc.value)


def test_it_says_that_the_gas_is_modelled(well, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["gas_sand.py", well, "--runs", "2"])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    out = capsys.readouterr().out
    assert "not measured" in out
    assert "adaptive divergence" in out
