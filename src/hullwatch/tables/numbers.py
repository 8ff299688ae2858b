"""Numbers as people write them: "1.234,50 €", "(12)", "5 %", "n/a"."""

import polars as pl

from hullwatch.errors import InputError

# These never name a real level. The others do in a column of words ("NA" is Namibia).
ALWAYS_MISSING = ["", "?", "N/A", "n/a", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "<NA>", r"\N"]
MISSING = sorted(
    {spelling.lower() for spelling in ALWAYS_MISSING}
    | {"na", "n.a.", "none", "nil", "missing", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"}
)

_MISSING_PATTERN = f"(?i)^(?:{'|'.join(map(pl.escape_regex, MISSING))})$"
_NUMERIC_SHARE = 0.75  # of the filled cells; with fewer numbers a column is text
_SIGN = r"[-+\u2212\u2013]"
_SYMBOL = r"(?:[$£€¥₹₩₽₺₪¢%]|(?:US|[RAC])\$|USD|EUR|GBP|CHF|JPY)"
_WHOLE = r"(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{2})*(?:[, '\u2019][0-9]{3})+)"
_DIGITS = rf"(?:{_WHOLE}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_AMOUNT = rf"(?:{_SYMBOL} ?)?{_DIGITS}(?: ?{_SYMBOL})?"
# With a decimal point. A decimal comma is read by swapping the two marks first.
_NUMBER = (
    rf"^(?:(?:{_SYMBOL} ?)?(?:{_SIGN} ?{_AMOUNT}|\( ?{_AMOUNT} ?\))(?: ?{_SYMBOL})?|{_AMOUNT}-?)$"
)
_NUMBER_WITH_EITHER_MARK = _NUMBER.replace(r"\.", "[.,]").replace("[, '", "[., '")
_NEGATIVE = r"^[^0-9]*[-(\u2212\u2013]|-$"


def type_columns(
    table: pl.DataFrame, decimal: str | None = None, separator: str | None = None
) -> pl.DataFrame:
    """Turn the text columns that hold numbers into numbers, and missing cells into nulls.

    `separator` is None for formats such as JSON, where a plain 1.234 can only mean one thing.

    >>> type_columns(pl.DataFrame({"price": ["1.234,5 €", "(2,5)", "n/a"]}))["price"].to_list()
    [1234.5, -2.5, None]
    """
    text = table.select(pl.selectors.string())
    # The fast path: one parallel cast settles every clean column.
    floats = text.select(pl.all().cast(pl.Float64, strict=False))
    plain = {f.name: f for f in floats if f.null_count() == text[f.name].null_count()}
    untidy = {c.name: _numeric_cells(c) for c in text if c.name not in plain}
    numeric = {name: cells for name, cells in untidy.items() if cells is not None}

    if separator and (numeric or decimal == "," or separator == ";"):
        numeric |= {name: text[name] for name in plain}
    marks = _decimal_marks(numeric, decimal, separator)

    def typed(column: pl.Series) -> pl.Series:
        name = column.name
        if name in plain and marks.get(name, ".") == ".":
            return _narrowest(column, plain[name])
        if name in numeric:
            return _parse(numeric[name], marks[name])
        return _tidy_words(_stripped(column)) if name in untidy else column

    return pl.DataFrame([typed(column) for column in table])


def is_number(cells: pl.Series) -> pl.Series:
    """Which stripped cells are numbers, with either decimal mark."""
    spelled = cells.str.normalize("NFKC").str.contains(_NUMBER_WITH_EITHER_MARK)
    return spelled | cells.cast(pl.Float64, strict=False).is_not_null()


def parse_numbers(cells: pl.Series) -> pl.Series:
    """Stripped cells such as "$1,234.5" or "12%" as floats, and null for what is no number."""
    return _parse(cells, ".").cast(pl.Float64, strict=False)


def unusual_rows(cells: pl.Series) -> pl.Series:
    """Where the cells are not simply 1.5 or 1,5. Only these need the slower patterns."""
    floats = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return floats.fill_nan(None).is_null().arg_true()


def _stripped(cells: pl.Series) -> pl.Series:
    if cells.str.contains(r"[\x00\xa0]").any():  # padding of fixed-width exports and web pages
        cells = cells.str.replace_many({"\0": "", "\xa0": " "})
    return cells.str.strip_chars()


def _without_missing(cells: pl.Series) -> pl.Series:
    return cells.set(cells.str.contains(_MISSING_PATTERN), None)


def _numeric_cells(cells: pl.Series) -> pl.Series | None:
    """The cells, stripped and with nulls for the missing, or None if too few are numbers."""
    rows = unusual_rows(cells)
    others = _without_missing(_stripped(cells.gather(rows)))
    strays = others.count() - is_number(others).sum()
    if strays > (1 - _NUMERIC_SHARE) * (len(cells) - others.null_count()):
        return None
    return cells.clone().scatter(rows, others)


def _tidy_words(cells: pl.Series) -> pl.Series:
    filled = _without_missing(cells)
    has_figures = filled.str.contains("[0-9]").all()  # Dates and codes: "NA" is not one of them.
    return filled if has_figures else cells.set(cells.is_in(ALWAYS_MISSING), None)


def _decimal_marks(
    columns: dict[str, pl.Series], decimal: str | None, separator: str | None
) -> dict[str, str]:
    """Each column's decimal mark: the one given, else its own, else that of the other columns."""
    if decimal:
        return dict.fromkeys(columns, decimal)
    shown = {name: _mark_shown(c.head(1000)) or _mark_shown(c) for name, c in columns.items()}
    marks = {mark for mark in shown.values() if mark}
    common = marks.pop() if len(marks) == 1 else None
    return {
        name: mark or common or _usual_mark(columns[name], separator)
        for name, mark in shown.items()
    }


def _mark_shown(cells: pl.Series) -> str | None:
    """The mark under which more cells are numbers: "1,5" tells, but "1,500" does not."""
    marked = cells.filter(cells.str.contains("[.,]")).str.normalize("NFKC")
    points, commas = (_with_point(marked, mark).str.contains(_NUMBER).sum() for mark in ".,")
    return None if points == commas else "." if points > commas else ","


def _usual_mark(cells: pl.Series, separator: str | None) -> str:
    """A point, unless the column holds a value that files with this separator spell both ways."""
    if separator != ",":
        doubtful = cells.filter(cells.str.contains("[.,]" if separator == ";" else ","))
        if len(doubtful := doubtful.filter(is_number(doubtful))):
            raise InputError(
                f"column {cells.name!r}: {doubtful[0]!r} may have a decimal mark or a thousands "
                "separator; give --decimal . or --decimal ,"
            )
    return "."


def _with_point(cells: pl.Series, mark: str) -> pl.Series:
    if mark == ".":
        return cells
    if cells.str.contains(".", literal=True).any():
        return cells.str.replace_many({",": ".", ".": ","})
    return cells.str.replace_all(",", ".", literal=True)


def _parse(cells: pl.Series, mark: str) -> pl.Series:
    """Numbers; or, if there are strays, text with the numbers in plain form."""
    plain = _with_point(cells, mark)
    rows = (plain.cast(pl.Float64, strict=False).is_null() & plain.is_not_null()).arg_true()
    if len(rows):
        plain = plain.clone().scatter(rows, _unadorned(plain.gather(rows)))
    if plain.null_count() > cells.null_count():
        return plain.fill_null(cells)
    return _narrowest(plain, plain.cast(pl.Float64))


def _unadorned(cells: pl.Series) -> pl.Series:
    """Turn "($1,234.5)" into "-1234.5", and what is no number into null."""
    cell = pl.first().str.normalize("NFKC")
    digits = cell.str.extract(f"({_DIGITS})[^0-9]*$").str.replace_all(r"[, '\u2019]", "")
    signed = pl.when(cell.str.contains(_NEGATIVE)).then("-" + digits).otherwise(digits)
    return cells.to_frame().select(pl.when(cell.str.contains(_NUMBER)).then(signed)).to_series()


def _narrowest(plain: pl.Series, floats: pl.Series) -> pl.Series:
    """Choose Float64, Int64 or, for codes that a number would spoil, the text itself."""
    if (is_nan := floats.is_nan()).any():
        plain, floats = plain.set(is_nan, None), floats.set(is_nan, None)
    if plain.null_count() == len(plain):
        return floats
    if not all(part.str.contains("^[-+]?[0-9]+$").all() for part in (plain.head(20), plain)):
        return floats
    integers = plain.cast(pl.Int64, strict=False)
    too_long = integers.null_count() > plain.null_count()
    return plain if too_long or plain.str.contains("^0[0-9]").any() else integers
