from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from hullwatch import InputError
from hullwatch.tables.frames import as_rows
from hullwatch.tables.schema import UNSEEN, Schema

N = 400
rng = np.random.default_rng(0)
DAYS = [date(2024, 1, 1) + timedelta(int(day)) for day in rng.integers(300, size=N)]
COLUMNS = [
    ("price", rng.lognormal(size=N), "number"),
    ("count", rng.poisson(3, N), "number"),
    ("salary", np.sort(rng.normal(5e6, 1e6, N)).round(), "number"),
    ("wait_time", np.sort(rng.exponential(size=N)), "number"),
    ("hour", np.arange(N) % 24, "number"),
    ("floor_num", rng.integers(9, size=N), "number"),
    ("stray", [*map(str, range(0, 7 * 57, 7))] * 7 + ["n/k"], "number"),
    ("amount", np.sort(rng.integers(1000, 90_000, N)), "number"),
    ("lines_of_code", rng.integers(10**5, size=N), "number"),
    ("packet_num", rng.poisson(500, N), "number"),
    ("paid_to_date", rng.normal(4e4, 1e3, N), "number"),
    ("T", np.linspace(20, 30, N), "number"),
    ("cost", [f"${x:,.2f}" for x in rng.lognormal(7, size=N)], "number"),
    ("version", rng.choice(["1.1.11", "1.2.10"], N), "category"),
    ("invoice", [f"INV{1000 + k // 3}" for k in range(N)], "identifier"),
    ("order", 10_000 + np.arange(N) // 3, "identifier"),
    ("batch_id", 10_000 + np.arange(N) // 25, "identifier"),
    ("seconds", np.arange(N) / 2, "identifier"),
    ("created_at", 1.7e9 + rng.random(N) * 1e6, "time"),
    ("order_date", 45_000 + np.arange(N) // 5, "time"),
    ("day", 20240101 + np.arange(N) // 20, "time"),
    ("colour", rng.choice(["red", "green"], N), "category"),
    ("paid", rng.random(N) < 0.5, "category"),
    ("store_id", rng.integers(9, size=N), "category"),
    ("VendorNum", np.sort(rng.geometric(0.2, N)) + 2000, "category"),
    ("padded", rng.choice(["007", "010", "123"], N), "category"),
    ("rate", np.full(N, 0.2), "constant"),
    ("unit", ["kg"] * N, "constant"),
    ("nothing", [None] * N, "constant"),
    ("n", np.arange(N), "identifier"),
    ("n", rng.permutation(N), "identifier"),
    ("n", np.arange(N) % 100, "identifier"),
    ("ticket", rng.integers(1, 50, N).cumsum(), "identifier"),
    ("order_id", np.arange(N) // 3, "identifier"),
    ("account_no", rng.integers(10**11, 10**12, N), "identifier"),
    ("ref", [f"A-{k}" for k in range(N)], "identifier"),
    ("DEPT", np.arange(N) * 0.05, "identifier"),
    ("note", [f"called {k} times" for k in range(N)], "free text"),
    ("when", DAYS, "time"),
    ("timestamp", 1.7e9 + rng.random(N) * 1e6, "time"),
    ("time_s", rng.random(N).cumsum(), "time"),
    *(
        ("when", [day.strftime(spelling) for day in DAYS], "time")
        for spelling in (
            "%Y-%m-%d",
            "%d.%m.%Y %H:%M",
            "%m/%d/%y",
            "%d %b %Y",
            "%B %d, %Y",
            "%FT%TZ",
            "%Y%m%dT%H%M%S",
            "%G-W%V",
        )
    ),
]


def infer(table, **roles):
    return Schema.infer(as_rows(table), **roles)


@pytest.mark.parametrize(("name", "values", "role"), COLUMNS, ids=[c[0] for c in COLUMNS])
def test_roles_are_inferred(name, values, role):
    table = pl.DataFrame({name: values, "x": rng.normal(size=N)})
    assert infer(table).columns[0].role == role
    assert infer(table.to_pandas()).columns[0].role == role


def test_roles_can_be_corrected():
    table = pl.DataFrame({"n": np.arange(N), "Grade": rng.integers(5, size=N), "x": rng.random(N)})
    assert infer(table, ignore="x", category=["grade"], number=[0]).by_role() == {
        "number": ["n"],
        "category": ["Grade"],
        "ignored": ["x"],
    }
    assert infer(table, only=["n"]).by_role() == {"number": ["n"], "ignored": ["Grade", "x"]}
    with pytest.raises(InputError, match="no column 'Grde'; did you mean 'Grade'"):
        infer(table, ignore=["Grde"])
    with pytest.raises(InputError, match="no column to score"):
        infer(table.select("n"))


def test_a_stray_word_is_a_finding_and_a_common_one_is_a_blank():
    values = [str(k % 50) for k in range(N)]
    values[:21] = ["twelve"] + ["not read"] * 20
    table = pl.DataFrame({"x": values})
    cells = infer(table).cells(as_rows(table)).ravel()
    np.testing.assert_array_equal(cells[:22], [np.inf] + [np.nan] * 20 + [21])


def test_levels_match_however_a_file_typed_them():
    schema = infer(pl.DataFrame({"k": ["007"] * 20 + ["A1"] * 10 + ["1.50"] * 5}))
    for values, codes in [
        ([7, 8], [0, UNSEEN]),
        ([1.5, None], [2, np.nan]),
        ([" A1", ""], [1, np.nan]),
        (["a1", "A2"], [1, UNSEEN]),
    ]:
        np.testing.assert_array_equal(schema.cells(as_rows({"k": values})).ravel(), codes)
    numbered = infer({"k": [1.0] * 20 + [2.0] * 10}, category="k")
    assert numbered.cells(as_rows({"k": ["2", "1"]})).ravel().tolist() == [1, 0]


def test_pandas_types_are_understood():
    table = pd.DataFrame(
        {
            "n": pd.array([1, None, 3], "Int64"),
            "kind": pd.Categorical(["a", None, "a"]),
            "flag": pd.array([True, None, False], "boolean"),
            "wait": pd.to_timedelta([1, None, 2], "s"),
            "at": pd.to_datetime(["2024-01-01", None, "2024-01-03"], utc=True),
        }
    )
    cells = infer(table).cells(as_rows(table))
    np.testing.assert_array_equal(cells, [[1, 0, 1, 1], [np.nan] * 4, [3, 0, 0, 2]])


def test_names_are_never_patterns():
    table = pl.DataFrame({"*": rng.normal(size=N), "^a.*$": rng.choice(["u", "v"], N), "ab": 1.0})
    assert infer(table).cells(as_rows(table)).shape == (N, 3)


@pytest.mark.parametrize(
    "spelling", [[True, False], ["True", "False"], ["TRUE", "FALSE"], ["true", "false"], [1, 0]]
)
def test_booleans_match_in_any_spelling(spelling):
    for trained in ([True, False], ["True", "False"], [1, 0]):
        table = as_rows({"paid": trained * 20})
        schema = Schema.infer(table)
        assert np.array_equal(schema.cells(as_rows({"paid": spelling})), schema.cells(table)[:2])


@pytest.mark.parametrize("types", [(np.float64, np.float32), (np.float32, np.float64)])
def test_a_constant_survives_float32(types):
    trained, given = (as_rows(np.array([[0.2, 1], [0.2, 2], [0.2, 3]], kind)) for kind in types)
    schema = Schema.infer(trained)
    assert np.array_equal(schema.cells(given), schema.cells(trained))
    assert schema.cells(as_rows([[0.2001, 1]]))[0, 0] == 0.2001


def test_odd_containers():
    seconds = pd.DataFrame(
        {"at": np.arange(3).astype("M8[s]"), "wait": np.arange(3).astype("m8[s]")}
    )
    assert infer(seconds).by_role() == {"number": ["wait"], "time": ["at"]}
    assert infer(pd.Series([1.0, 5.0, 2.0], name="temp")).by_role() == {"number": ["temp"]}
    with pytest.raises(InputError, match="same length"):
        infer({"a": [1, 2], "b": [1, 2, 3]})
    with pytest.raises(InputError, match="'city' cannot be a number"):
        infer({"city": ["Oslo", "Rome"]}, number="city")
