import gzip
import io

import polars as pl
import pytest

from hullwatch.errors import InputError
from hullwatch.tables import delimited, limits
from hullwatch.tables.reading import read_table

CLEAN = "site,load,count\nZürich,1.5,10\nBern,-2.25,20\nSion,3.0,30\n"
EXPECTED = {"site": ["Zürich", "Bern", "Sion"], "load": [1.5, -2.25, 3.0], "count": [10, 20, 30]}


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


def cells(table):
    return table.frame.to_dict(as_series=False)


SAVED_AS = {
    "clean": CLEAN,
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "pipes": CLEAN.replace(",", "|"),
    "runs of spaces": "  " + CLEAN.replace(",", "   "),
    "spaces and decimal commas": CLEAN.replace(",", "  ").replace(".", ","),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": "Quarterly report\nExported,2024-01-31\n\n" + CLEAN,
    "wordy title": "Loads, counts, sites, and more\n\n" + CLEAN,
    "padded title": "Quarterly report,,\nPlant,North,\n,,\n" + CLEAN,
    "title with other separators": "Report, north, draft\n" + CLEAN.replace(",", ";"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "comments": "# by hand, roughly\n" + CLEAN.replace("Bern", "# a, b, c, d\nBern") + "# end\n",
    "short comment": CLEAN.replace("Bern", "# checked\nBern"),
    "header as a comment": "# " + CLEAN,
    "blank rows": "\n" + CLEAN.replace("Bern", "\n,,\n  \nBern") + "\n\n",
    "units": CLEAN.replace("Zürich", ",kW,pieces\nZürich"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the body": CLEAN.replace("0\n", "0,\n"),
    "trailing separator in the header": CLEAN.replace("count", "count,"),
    "padding": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",1.5,", ', "1.5" ,').replace("site", '"site"'),
    "no final line end": CLEAN.rstrip(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_clean_result(read, form):
    table = read(SAVED_AS[form])
    assert cells(table) == EXPECTED
    assert table.frame.dtypes == [pl.String, pl.Float64, pl.Int64]
    assert table.named
    assert table.original.columns == table.frame.columns
    assert table.original.height == 3


def test_original_keeps_the_spelling(read):
    table = read("id;price\n007; 1,50 €\n008;n/a\n", "DATA.CSV")
    assert table.original.rows() == [("007", " 1,50 €"), ("008", "n/a")]
    assert table.frame.rows() == [("007", 1.5), ("008", None)]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    table = read_table("-")
    assert (table.name, cells(table)) == ("standard input", EXPECTED)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("0,tcp,1.5\n3,udp,2.5\n", [(0, "tcp", 1.5), (3, "udp", 2.5)]),
        ("1,5;2,5\n3,5;4,5\n", [(1.5, 2.5), (3.5, 4.5)]),
        (" 1e0  2.5\n 3e0   4.5\n", [(1.0, 2.5), (3.0, 4.5)]),
        ("1,,\n2,3,4\n5,6,7\n", [(1, None, None), (2, 3, 4), (5, 6, 7)]),
        ("NA,1\n2,3\n4,5\n", [(None, 1), (2, 3), (4, 5)]),
        ("a,\nb,1\nc,2\n", [("a", None), ("b", 1), ("c", 2)]),
        ("2024-01-01,a\n2024-01-02,b\n", [("2024-01-01", "a"), ("2024-01-02", "b")]),
        ("1,2,3\n", [(1, 2, 3)]),
        ("4\n5\n", [(4,), (5,)]),
    ],
)
def test_no_header(read, text, rows):
    table = read(text)
    assert not table.named
    assert table.frame.columns == [f"x{i}" for i in range(len(rows[0]))]
    assert table.frame.rows() == rows


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("name,city\nAnn,Oslo\nBob,Rome\n", ["name", "city"]),
        (",a,a,\n0,1,2,3\n1,4,5,6\n", ["x0", "a", "a_2", "x3"]),
        ("a,,,\n0,1,2,3\n1,4,5,6\n", ["a", "x1", "x2", "x3"]),
        ("country,2019,2020\nChad,5,7\nPeru,6,9\n", ["country", "2019", "2020"]),
        (",0,1,2\n0,.5,.1,.2\n1,.7,.3,.9\n", ["x0", "0", "1", "2"]),
        ("#,load\n1,5\n2,6\n", ["#", "load"]),
        ("# of items,load\n1,5\n2,6\n", ["# of items", "load"]),
        ("x^2,y\n1,5\n2,6\n", ["x^2", "y"]),
        ('"two\nlines",y\n1,5\n2,6\n', ["two\nlines", "y"]),
        ("a,b,note\n1,2\n3,4\n", ["a", "b", "note"]),
        ("full name\nAnn Lee\nBob Ray\n", ["full name"]),
        ("address\n12 High Street\n3 Mill Lane\n", ["address"]),
        ("time\n2024-01-01 10:00\n2024-01-01 11:00\n", ["time"]),
        ("net load\n1 234\n56\n", ["net load"]),
    ],
)
def test_header(read, text, names):
    table = read(text)
    assert (table.named, table.frame.columns, table.frame.height) == (True, names, 2)


def test_options_overrule_the_guess(read):
    assert read("1,2\n3,4\n", header=True).frame.columns == ["1", "2"]
    assert read("a,b\nc,d\n", header=False).frame.rows() == [("a", "b"), ("c", "d")]
    assert cells(read("v\n1,5\n2,5\n", separator=";")) == {"v": [1.5, 2.5]}
    assert cells(read("a:b\n1:2\n", separator=":")) == {"a": [1], "b": [2]}
    assert cells(read("язык\n7\n".encode("cp1251"), encoding="cp1251")) == {"язык": [7]}


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ('a,b\n"x, ""y""\nz",1\nw,2\n', ['x, "y"\nz', "w"]),
        ('a,b\n5" pipe,1\n6" pipe,2\n', ['5" pipe', '6" pipe']),
        ("a,b\n#ff0000,1\n#1042,\n#N/A,3\n", ["#ff0000", "#1042", None]),
        ("a,b\n£12,1\n£3,2\n", [12, 3]),
        ("a\n1\n\n3\n\n", [1, None, 3]),
        ("a,b\n1,2\n3\n", [1, 3]),
    ],
)
def test_rows_survive(read, text, column):
    assert read(text).frame["a"].to_list() == column


def test_the_end_of_a_long_file_counts(read):
    body = "a,b,c\n" + "1,2,3\n" * 20_000
    table = read((body + "1.5,dégât,3,\n").encode("cp1252"))
    assert table.frame.dtypes == [pl.Float64, pl.String, pl.Int64]
    assert table.frame.row(-1) == (1.5, "dégât", 3)
    assert table.frame.height == 20_001


def test_a_letter_across_the_edge_of_the_sample(read):
    for padding in ("a", "ab"):
        table = read(f"{padding}\n" + ("1\n" * 32_760) + "é" * 20 + "\n")
        assert table.frame.row(-1) == ("é" * 20,)


def test_wide_semicolon_table_with_decimal_commas(read):
    table = read("\n".join(";".join(f"{r},{c}5" for c in range(700)) for r in range(5)))
    assert table.frame.shape == (5, 700)
    assert table.frame.row(1)[:2] == (1.05, 1.15)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("\n \n", "holds no table"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3 has 3 cells where the table has 2"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells"),
        ("a,b\n" + "1,2\n" * 500 + "3,4,5\n", "line 502 has 3 cells"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "line 3 has 2 cells"),
        ("v\n1,5\n2,5\n", "--separator"),
        ('a,b\n1,"x\n2,y\n3,z\n', "line 2 has a quote"),
        ("a,b\n" + "1,x\n" * 500 + '1,"x\n2,y\n3,"z"\n', "line 502 has a quote"),
        ("1,ERR,3\n4,5,6\n7,8,9\n", "'ERR'; give --header or --no-header"),
        ("a;b\n1,234;x\n2,345;y\n", "column 'a': '1,234'.*--decimal"),
        (gzip.compress(CLEAN.encode())[:-12], "truncated"),
        (bytes(range(256)) * 20, "is not text|is binary"),
        (b"\0" * 1000, "is not text|is binary"),
        (CLEAN.encode() + b"a,1,2\n" * 20_000 + b"\xe9,1,2\n", "--encoding"),
        ("a," * 20_001 + "\n" + "1," * 20_001, "the limit is 20,000"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_refusals_name_the_file_and_the_cause(read, content, cause):
    with pytest.raises(InputError, match=rf"data\.csv: .*({cause})") as refusal:
        read(content)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("option", ["separator", "decimal", "encoding", "sheet"])
def test_bad_options(read, option):
    with pytest.raises(InputError, match=f"--{option}"):
        read(CLEAN, **{option: "nonsense"})


def test_missing_file_and_folder(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match=f"{path.name}: cannot be read"):
            read_table(path)


def test_gzip_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read(gzip.compress(b"1,2\n" * 300_000))


def test_commas_inside_cells_do_not_decide_the_separator(read):
    assert read("who|n\nLee, Ann|7\nRay, Bob|8\n").frame.row(0) == ("Lee, Ann", 7)
    assert read("id,film,kind\n1,Up,a|b|c\n2,It,d|e|f\n").frame.row(0) == (1, "Up", "a|b|c")


def test_a_failed_first_reading_is_not_a_row_of_units(read):
    frame = read("who,a,b\nann,ERR,FAIL\n" + "bob,1,2\n" * 5).frame
    assert frame.row(0) == ("ann", "ERR", "FAIL")
    assert read("a,b\nERR,ERR\n" + "1,2\n" * 5).frame.height == 6


@pytest.mark.parametrize("block_bytes", [1, 7, 16, 50])
def test_rows_are_whole_wherever_a_block_ends(read, monkeypatch, block_bytes):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block_bytes)
    monkeypatch.delattr(delimited, "_read_carefully")
    table = read("\ufeff" + '1,"a\nb\n""c"""\n2,x\n' * 5)
    assert table.frame.rows() == [(1, 'a\nb\n"c"'), (2, "x")] * 5
