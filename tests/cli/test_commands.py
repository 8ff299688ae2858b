import contextlib
import json
import os
import pty
import subprocess
import sys

import polars as pl
import pytest

import hullwatch as hw
from hullwatch.core.registry import DETECTORS


@pytest.fixture
def files(tmp_path, pumps):
    pumps(600).write_csv(tmp_path / "healthy.csv")
    today = pumps(400, seed=1)
    today[7, "vibration"] = 9.5
    today.write_csv(tmp_path / "today.csv")


def test_scan_prints_roles_and_reasons(hullwatch, files):
    status, out, err = hullwatch("scan", "today.csv")
    assert (status, err) == (0, "")
    assert out.startswith("1 anomaly in 400 rows, at a false discovery rate of 5%.")
    assert "category   site, country, mode" in out
    assert "vibration is 9.5; expected" in out


def test_the_status_tells_a_pipeline_what_was_found(hullwatch, files):
    assert hullwatch("scan", "today.csv", "--fail-on-anomaly")[0] == 1
    status, out, _ = hullwatch("scan", "healthy.csv", "--fail-on-anomaly")
    assert status == 0
    assert out.startswith("Nothing found")


def test_json_is_the_same_as_python(hullwatch, files):
    result = json.loads(hullwatch("scan", "today.csv", "--json", "--top", 3)[1])
    assert result["findings"] == hw.scan("today.csv").top(3).to_dicts()
    assert (result["rows"], result["anomalies"]) == (400, 1)
    assert result["columns"]["voltage"] == "constant"


def test_options_reach_the_detector(hullwatch, files):
    options = "--ignore site,country --ignore 6 --category speed --detector knn --set n_neighbors=3"
    result = json.loads(hullwatch("scan", "today.csv", "--json", "--top", 2, *options.split())[1])
    found = hw.scan(
        "today.csv", hw.KNN(3), ignore=["site", "country", "vibration"], category="speed"
    )
    assert result["findings"] == found.top(2).to_dicts()
    assert hullwatch("scan", "today.csv", "--direction", "vibration=low")[1].startswith("Nothing")


def test_out_keeps_every_cell_as_it_was_written(hullwatch, tmp_path):
    rows = [f"{k:04},{1 + k % 7}.50,{'=1+1' if k == 3 else 'ok'},{k % 3}" for k in range(60)]
    (tmp_path / "in.csv").write_text("\n".join(["code,price,note,score", *rows]))
    assert hullwatch("scan", "in.csv", "--out", "out.csv")[0] == 0
    written = pl.read_csv("out.csv", infer_schema=False)
    assert written.columns[3:] == [
        "score",
        "row",
        "hullwatch_score",
        "p_value",
        "anomaly",
        "reason",
    ]
    assert written.row(3)[:5] == ("0003", "4.50", "'=1+1", "0", "3")
    assert len(written) == 60


def test_out_to_parquet_has_typed_columns(hullwatch, files):
    hullwatch("scan", "today.csv", "--out", "out.parquet")
    assert pl.read_parquet("out.parquet")["load"].dtype == pl.Float64


def test_fit_then_score(hullwatch, files):
    assert hullwatch("fit", "healthy.csv", "--out", "m.hw", "--false-alarm-rate", 0.05)[0] == 0
    result = json.loads(hullwatch("score", "m.hw", "today.csv", "--json")[1])
    assert result["findings"][0]["row"] == 7
    assert result["anomalies"] == hw.load("m.hw").is_anomaly("today.csv").sum()
    assert 5 < result["anomalies"] < 40
    strict = json.loads(hullwatch("score", "m.hw", "today.csv", "--json", "--fdr", 0.05)[1])
    assert [finding["row"] for finding in strict["findings"]] == [7]


def test_detectors_lists_the_registry(hullwatch):
    out = hullwatch("detectors")[1]
    assert all(entry.name in out for entry in DETECTORS)
    assert max(map(len, out.splitlines())) <= 88
    assert "n_neighbors" in hullwatch("detectors", "lof")[1]
    assert {entry.name for entry in DETECTORS} <= set(dir(hw))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("scan absent.csv", "absent.csv"),
        ("scan header.csv", "no rows"),
        ("scan one.csv", "only one row"),
        ("scan today.csv --ignore lod", "no column 'lod'; did you mean 'load'?"),
        ("scan today.csv --detector magic", "no detector named 'magic'"),
        ("scan today.csv --detector kde --set width=2", "no parameter 'width'"),
        ("scan today.csv --detector kde --set bandwidth=-2", "bandwidth must be a number above 0"),
        ("scan today.csv --set n_jobs=many", "n_jobs"),
        ("scan today.csv --set ignore=5.5", "no column 5.5"),
        ("scan today.csv --set direction=load", "direction must map"),
        ("scan today.csv --fdr 5", "between 0 and 1"),
        ("scan today.csv --direction load=up", "high or low"),
        ("scan today.csv --out today.csv", "is also an input"),
        ("scan today.csv --bogus", "--bogus"),
        ("fit today.csv", "--out"),
        ("scan today.csv --detector kmm", "scan with a reference"),
        ("score today.csv today.csv", "not a hullwatch model file"),
    ],
)
def test_errors_are_one_line(hullwatch, files, tmp_path, command, cause):
    (tmp_path / "header.csv").write_text("a,b\n")
    (tmp_path / "one.csv").write_text("a,b\n1,2\n")
    status, out, err = hullwatch(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_escape_codes_stay_text(hullwatch, pumps):
    table = pumps(300).rename({"mode": "mo\x1b[2Jde"})
    table[5, "mo\x1b[2Jde"] = "\x1b]0;title\x07"
    table.write_parquet("in.parquet")
    out = hullwatch("scan", "in.parquet")[1]
    assert "title" in out
    assert "\x1b" not in out


def test_help_imports_nothing_heavy():
    code = "import sys, hullwatch.cli; print({'numpy', 'polars', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_standard_input_and_progress_on_a_terminal(files, tmp_path):
    screen, terminal = pty.openpty()
    with (tmp_path / "today.csv").open() as rows:
        command = [sys.executable, "-m", "hullwatch", "scan", "-", "--json"]
        environment = os.environ | {"TERM": "xterm"}
        pipes = {"stdin": rows, "stdout": subprocess.PIPE, "stderr": terminal}
        with subprocess.Popen(command, env=environment, **pipes) as process:
            os.close(terminal)
            shown = b""
            with contextlib.suppress(OSError):  # the terminal closes as the process ends
                while chunk := os.read(screen, 4096):
                    shown += chunk
            assert json.loads(process.stdout.read())["anomalies"] == 1
    os.close(screen)
    assert b"fitting" in shown


@pytest.mark.parametrize("detector", ["auto", "ulsif", "kmm"])
def test_a_reference_serves_the_two_sample_case(hullwatch, files, detector):
    command = f"scan today.csv --reference healthy.csv --detector {detector} --json --top 1"
    [finding] = json.loads(hullwatch(*command.split())[1])["findings"]
    assert finding["row"] == 7
    assert finding["p_value"] < 0.01
    assert finding["reason"].startswith("vibration is 9.5")


def test_a_target_column_gets_a_regression(hullwatch, pumps):
    table = pumps(400)
    table[3, "current"] += 4
    table[9, "vibration"] = 5.0
    table.write_csv("in.csv")
    result = json.loads(hullwatch("scan", "in.csv", "--target", "current", "--json")[1])
    [finding] = result["findings"]
    assert finding["row"] == 3
    assert finding["reason"].startswith("current is")
