from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from hullwatch.errors import InputError
from hullwatch.tables import workbooks
from hullwatch.tables.reading import read_table

LAS = """~Version
VERS. 2.0 :
WRAP. NO :
~Well
NULL. -999.25 :
~Curve
DEPT.M :
GR.API :
~A
1.0 -999.25
1.5 80.5
2.0 81.5
2.5 82.5
3.0 {last}
"""
READINGS = [["a", "b"], *([i, 2 * i] for i in range(12))]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index, 0, row)
    return path


def test_sheet_with_a_title_and_margins(tmp_path):
    rows = [
        [],
        [None, "Report"],
        [],
        [None, "day", "tiny", "count", "code", "mixed"],
        *([None, date(2024, 1, day), day * 1e-12, day, f"00{day}", 1 / 3] for day in (1, 2, 3)),
        [],
        [None, date(2024, 1, 4), 0.5, 4, "004", "broken"],
    ]
    table = read_table(workbook(tmp_path / "book.XLSX", data=rows))
    assert table.frame.columns == ["day", "tiny", "count", "code", "mixed"]
    assert table.frame.row(0) == ("2024-01-01", 1e-12, 1, "001", str(1 / 3))
    assert table.frame.row(3) == ("2024-01-04", 0.5, 4, "004", "broken")
    assert table.frame["count"].dtype == pl.Int64


def test_decimal_commas_in_a_sheet_leave_stored_numbers_alone(tmp_path):
    rows = [["stored", "typed", "grouped"], [1.234, "1,5", "1.234"], [2.345, "2,5", "2.345"]]
    table = read_table(workbook(tmp_path / "book.xlsx", data=rows))
    assert table.frame.rows() == [(1.234, 1.5, 1234), (2.345, 2.5, 2345)]


def test_choice_of_sheet(tmp_path):
    path = workbook(tmp_path / "one.xlsx", cover=[["Notes"], ["Draft"]], data=READINGS, spare=[])
    assert read_table(path).frame.shape == (12, 2)
    path = workbook(tmp_path / "two.xlsx", may=READINGS, june=READINGS[:-1])
    assert read_table(path, sheet="june").frame.shape == (11, 2)
    with pytest.raises(InputError, match="'may', 'june'; choose one with --sheet"):
        read_table(path)
    with pytest.raises(InputError, match="no sheet 'july'; it has 'may', 'june'"):
        read_table(path, sheet="july")


def test_sheet_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_SHEET_CELLS", 20)
    with pytest.raises(InputError, match="reaches cell B13"):
        read_table(workbook(tmp_path / "book.xlsx", data=READINGS))


def test_json_lines(tmp_path):
    path = tmp_path / "log.jsonl"
    lines = ['{"v": 1.234, "on": true, "pump": {"rpm": 5}}'] * 3 + ["", '{"v": "ERR", "new": NaN}']
    path.write_text("\n".join(lines))
    frame = read_table(path).frame
    assert frame.columns == ["v", "on", "pump.rpm", "new"]
    assert frame.rows()[2:] == [("1.234", True, 5, None), ("ERR", None, None, None)]


def test_json_array(tmp_path):
    path = tmp_path / "log.json"
    path.write_text('[\n  {"a": 1},\n  {"a": 2.5}\n]')
    assert read_table(path).frame["a"].to_list() == [1.0, 2.5]


def test_parquet_is_widened_for_analysis_only(tmp_path):
    stored = pl.DataFrame(
        {
            "f": pl.Series([0.5, float("nan")], dtype=pl.Float32),
            "i": pl.Series([1, 2], dtype=pl.UInt8),
            "d": [Decimal("1.25"), Decimal("2.50")],
            "c": pl.Series(["a", "b"], dtype=pl.Categorical),
            "t": [date(2024, 1, 1), None],
        }
    )
    stored.write_parquet(tmp_path / "no suffix")
    table = read_table(tmp_path / "no suffix")
    assert table.frame.dtypes == [pl.Float64, pl.Int64, pl.Float64, pl.String, pl.Date]
    assert table.frame.row(1) == (None, 2, 2.5, "b", None)
    assert table.original.schema == stored.schema


@pytest.mark.parametrize(
    ("last", "curve"),
    [("83.5", [None, 80.5, 81.5, 82.5, 83.5]), ("BAD", [None, "80.5", "81.5", "82.5", "BAD"])],
)
def test_las(tmp_path, last, curve):
    path = tmp_path / "well.LAS"
    path.write_text(LAS.format(last=last))
    frame = read_table(path).frame
    assert frame.to_dict(as_series=False) == {"DEPT": [1.0, 1.5, 2.0, 2.5, 3.0], "GR": curve}


def test_las_with_short_rows_is_not_shifted(tmp_path):
    path = tmp_path / "well.las"
    path.write_text(LAS.format(last="83.5").replace(" 80.5", "").replace(" 82.5", ""))
    with pytest.raises(InputError, match="line 11"):
        read_table(path)


@pytest.mark.parametrize(
    ("array", "columns"),
    [
        (np.array([1.5, np.nan], dtype=">f4"), {"x0": [1.5, None]}),
        (np.array([[1, 2], [3, 4]]), {"x0": [1, 3], "x1": [2, 4]}),
        (np.array([(1, "a")], dtype=[("n", "i2"), ("s", "U1")]), {"n": [1], "s": ["a"]}),
    ],
)
def test_npy(tmp_path, array, columns):
    np.save(tmp_path / "array.npy", array)
    table = read_table(tmp_path / "array.npy")
    assert table.frame.to_dict(as_series=False) == columns
    assert table.named == ("x0" not in columns)


@pytest.mark.parametrize(
    ("array", "cause"),
    [(np.array([{}]), "objects"), (np.zeros((2, 2, 2)), "3 dimensions"), (np.ones(2) * 1j, "real")],
)
def test_unusable_npy(tmp_path, array, cause):
    np.save(tmp_path / "array.npy", array)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path / "array.npy")


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "npy", "las", "jsonl"])
def test_content_that_belies_the_suffix(tmp_path, suffix):
    path = tmp_path / f"data.{suffix}"
    path.write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match=rf"data\.{suffix}: "):
        read_table(path)


def test_bad_json_names_the_line(tmp_path):
    path = tmp_path / "log.jsonl"
    path.write_text('{"a": 1}\n\n{"a": \n')
    with pytest.raises(InputError, match="line 3 is not valid JSON"):
        read_table(path)
