import runpy
from pathlib import Path

import polars as pl

EXAMPLE = Path(__file__).parents[2] / "examples" / "parkinsons.py"


def test_it_recovers_the_shifts_that_it_plants(rng, tmp_path, capsys):
    voice = rng.normal(size=(500, 3))
    others = dict.fromkeys(["subject#", "age", "sex", "test_time", "motor_UPDRS"], 1)
    table = pl.from_numpy(voice, ["HNR", "RPDE", "DFA"], orient="row").with_columns(
        total_UPDRS=30 + voice @ [3, -2, 1] + rng.uniform(-10, 10, 500), **others
    )
    table.write_csv(tmp_path / "updrs.csv")
    runpy.run_path(str(EXAMPLE))["main"](str(tmp_path / "updrs.csv"))
    assert "recovered 10 of 10 planted shifts, and 0 others" in capsys.readouterr().out
