import csv
import os
import zipfile

import polars as pl
import pytest

from hullwatch.errors import InputError
from hullwatch.tables.reading import read_table
from hullwatch.tables.writing import atomic_write, check_destination, check_output, write_table


@pytest.mark.parametrize(
    "suffix", ["csv", "TSV", "csv.gz", "tsv.gz", "parquet", "jsonl", "ndjson", "xlsx"]
)
def test_round_trip(tmp_path, suffix):
    frame = pl.DataFrame(
        {"text": ['a, "b"\nc', "é", None], "x": [-1.5, None, 1e-12], "id": [1, 2, 2**60 + 1]}
    )
    path = tmp_path / f"out.{suffix}"
    write_table(frame, path)
    assert read_table(path).frame.equals(frame)
    assert list(tmp_path.iterdir()) == [path]


def test_csv_cannot_run_formulas(tmp_path):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", "-1,5+A1"]
    harmless = ["-1,5", "-3", "+4", "-1.5e-3", "-$1,200.50", "-5%", "-", "a=b"]
    frame = pl.DataFrame({"=name": formulas + harmless})
    write_table(frame.with_columns(level=pl.first().cast(pl.Categorical)), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "level"]
    assert rows == [[cell, cell] for cell in [f"'{formula}" for formula in formulas] + harmless]
    assert frame["=name"][0] == "=1+1"


def test_workbook_holds_text_and_numbers_but_no_formulas(tmp_path):
    frame = pl.DataFrame({"=a": ["=1+1", "{=A1}"], "b": ["-1,5", "2"], "c": [float("inf"), 1.0]})
    write_table(frame, tmp_path / "out.xlsx")
    with zipfile.ZipFile(tmp_path / "out.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml").decode()
    assert "<f" not in sheet
    assert "<v>-1.5</v>" in sheet
    assert read_table(tmp_path / "out.xlsx").frame.row(0) == ("=1+1", -1.5, float("inf"))


@pytest.mark.parametrize(
    ("frame", "name"),
    [(pl.DataFrame({"a": [[1]]}), "out.csv"), (pl.DataFrame({"a": ["x" * 40_000]}), "out.xlsx")],
)
def test_what_a_format_cannot_hold_is_refused(tmp_path, frame, name):
    with pytest.raises(InputError, match=r"\.parquet instead"):
        write_table(frame, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.hw"
    path.write_text("old")

    def interrupted():
        with atomic_write(path) as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions and links")
def test_permissions_and_links_are_kept(tmp_path):
    ordinary, path, link = tmp_path / "ordinary", tmp_path / "out", tmp_path / "link"
    ordinary.touch()
    with atomic_write(path) as temporary:
        temporary.write_text("first")
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path)
    with atomic_write(link) as temporary:
        temporary.write_text("second")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("second", 0o640)


def test_early_refusals(tmp_path):
    source = tmp_path / "in.csv"
    source.touch()
    check_output(tmp_path / "out.csv", inputs=[source, "-"])
    check_destination(tmp_path / "model.hw", inputs=[source])
    for path, cause in [
        (tmp_path / "out.doc", "unknown kind of output"),
        (tmp_path / "absent" / "out.csv", "does not exist"),
        (tmp_path / ".." / tmp_path.name / "in.csv", "also an input"),
    ]:
        with pytest.raises(InputError, match=cause):
            check_output(path, inputs=[source])
    with pytest.raises(InputError, match="is a folder"):
        check_destination(tmp_path)
