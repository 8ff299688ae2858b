import polars as pl
import pytest

from hullwatch.errors import InputError
from hullwatch.tables.numbers import type_columns

INF = float("inf")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " -2 ", "+3", None], [1, -2, 3, None]),
        (["1", "2.0", "1e3"], [1.0, 2.0, 1000.0]),
        (["inf", "-Infinity", "NaN", "1"], [INF, -INF, None, 1.0]),
        (["1", "NA", "none", "-", "?", "", "#N/A"], [1] + [None] * 6),
        (["1", "nan"], [1, None]),
        (["1,234.5", "12,34,567"], [1234.5, 1234567.0]),
        (["1.234,5", "2,5", "1.000"], [1234.5, 2.5, 1000.0]),
        (["1 234", "5\N{NO-BREAK SPACE}678", "9'000"], [1234, 5678, 9000]),
        (["$1,200", "-$3", "$-4", "($5)", "$ (6)", "7-"], [1200, -3, -4, -5, -6, -7]),
        (["12,5 %", "\N{MINUS SIGN}3%", "1,5e-3"], [12.5, -3.0, 0.0015]),
        (["$1e-3", "€ .5"], [0.001, 0.5]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["99999999999999999999", "1"], ["99999999999999999999", "1"]),
        (["007", "12", "NA"], ["007", "12", None]),
        (["1.234,5", "2,5", "ca. 3,5", "n/a", "(4)"], ["1234.5", "2.5", "ca. 3,5", None, "-4"]),
        ([" NA ", "None", "FR", "", "N/A"], ["NA", "None", "FR", None, None]),
        (["01.02.2024", "NA"], ["01.02.2024", None]),
        (["10.0.0.1", "1.2.3"], ["10.0.0.1", "1.2.3"]),
        (["1", "a", "b"], ["1", "a", "b"]),
    ],
)
def test_column(cells, values):
    typed = type_columns(pl.DataFrame({"v": cells}), separator=",")["v"]
    assert typed.to_list() == values
    assert typed.dtype == pl.Series(values).dtype


def test_other_columns_settle_the_decimal_mark():
    table = pl.DataFrame({"a": ["1.234", "12"], "b": ["0,5", "1"]})
    assert type_columns(table, separator=";").rows() == [(1234, 0.5), (12, 1.0)]
    table = pl.DataFrame({"a": ["1,234", "12"], "b": ["0.5", "1"]})
    assert type_columns(table, separator=";").rows() == [(1234, 0.5), (12, 1.0)]


@pytest.mark.parametrize(
    ("cell", "point", "comma"), [("1.234", 1.234, 1234), ("1,234", 1234, 1.234)]
)
def test_a_doubtful_mark_needs_the_option(cell, point, comma):
    table = pl.DataFrame({"a": [cell]})
    with pytest.raises(InputError, match="--decimal"):
        type_columns(table, separator=";")
    assert type_columns(table, ".", ";").item() == point
    assert type_columns(table, ",", ";").item() == comma
    assert type_columns(table, separator=",").item() == point
