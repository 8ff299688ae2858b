"""Where the table starts among the first rows of a file or sheet, and its column names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, zip_longest

import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.limits import check_width
from hullwatch.tables.numbers import MISSING, is_number

HEAD_ROWS = 200
COMMENT = r"^\s*#+(\s|$)"  # The space spares "#N/A", "#1042" and "#ff0000".
_DATE = r"^[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|^[0-9]{1,2}:[0-9]{2}"

Row = Sequence[str]


@dataclass(frozen=True)
class Layout:
    first_row: int  # of the data
    header: list[str] | None
    width: int


def find_layout(rows: Sequence[Row], header: bool | None) -> Layout:
    """Look past titles and comments for the header. `rows` are stripped, and blank ones kept."""
    content = [i for i, row in enumerate(rows) if any(row) and not is_comment(row)]
    content = content or [i for i, row in enumerate(rows) if any(row)]
    if not content:
        raise InputError("holds no table")
    body = [rows[i] for i in content[len(content) // 2 :]]
    length = Counter(len(row) for row in reversed(body)).most_common(1)[0][0]
    check_width(length)
    width = max(_extent(rows[i]) for i in content if len(rows[i]) <= length)
    columns = _Columns(body[-20:] if len(content) > 1 else [])
    start = _first_row(rows, [i for i in content if not _is_title(rows, i, width)], columns)

    if header is not False:
        if columns.are_named_by(rows[start], must_know=header is None):
            return _headed(rows[start], rows, start + 1, columns)
        if start and columns.are_named_by(names := _modest_header(rows[start - 1], width)):
            return _headed(names, rows, start, columns)
        if header:
            return _headed(rows[start], rows, start + 1, columns)
    # With no header to mark the start, only a lone phrase is safe to take for a title.
    first = next(i for i in content if i == start or not columns.are_titled_by(rows[i]))
    return Layout(first, None, length)


def name_columns(cells: pl.DataFrame, header: Row | None) -> pl.DataFrame:
    """Drop blank rows and the empty columns of trailing separators, and name what is left."""
    names = [name or "" for name, _ in zip_longest(header or [], cells.columns)]
    kept = [i for i, column in enumerate(cells) if names[i] or not _is_empty(column)]
    if header is None and kept:
        kept = list(range(kept[-1] + 1))  # Without names, a column is known by its position.
    cells = cells[:, kept]
    if cells.width > 1:
        cells = _without_blank_rows(cells)
    elif cells.width:  # In a single column, a blank line is a missing value, except at the ends.
        filled = (~_is_blank(cells.to_series())).arg_true()
        cells = cells[filled[0] : filled[-1] + 1] if len(filled) else cells.clear()
    cells.columns = unique_names([names[i] for i in kept])
    return cells


def unique_names(names: Row) -> list[str]:
    """Name blank columns by position, and number the repeats.

    >>> unique_names(["", "a", "a", "a_2", "*"])
    ['x0', 'a', 'a_3', 'a_2', '*_']
    """
    # Polars would take "*" and "^...$" for patterns that select other columns.
    names = [re.sub(r"(?s)\A(\*|\^.*\$)\Z", r"\1_", name) for name in names]
    given = set(names)
    unique: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for position, name in enumerate(names):
        candidate = stem = name or f"x{position}"
        while candidate in unique or (candidate != name and candidate in given):
            counts[stem] += 1
            candidate = f"{stem}_{counts[stem] + 1}"
        unique[candidate] = None
    return list(unique)


def is_comment(row: Row) -> bool:
    """A lone "#" before other cells is a column name, and so is "# of items"."""
    return bool(row and re.match(COMMENT, row[0])) and not (
        any(row[1:]) and (row[0] == "#" or row[0].startswith("# of "))
    )


class _Columns:
    """What the rows of the body hold in each column, against which to judge a header."""

    def __init__(self, body: Sequence[Row]) -> None:
        self.body = body
        kinds = zip_longest(*_kinds(body), fillvalue="")
        counts = (Counter(kind for kind in column if kind) for column in kinds)
        self.kinds = [count.most_common(1)[0][0] if count else "" for count in counts]

    def are_named_by(self, row: Row, must_know: bool = False) -> bool:
        if not any(row):
            return False
        if not self.body:
            return "number" not in _kinds([row])[0]
        if not {"number", "date"} & set(self.kinds):
            return True
        words, values = self._split(row)
        if words and len(words) >= len(values):
            return True
        if _is_axis(values) and not any(_is_axis(self._split(r)[1]) for r in self.body[-3:]):
            return True
        if words and must_know:
            raise InputError(
                f"the first row mixes numbers with words such as {words[0]!r}; "
                "give --header or --no-header"
            )
        return False

    def are_measured_in(self, row: Row) -> bool:
        """Whether the row holds units, rather than a reading that failed with "ERR"."""
        words, values = self._split(row)
        if values or not words:
            return False
        if all(re.fullmatch(r"\[.*\]|\(.*\)", word) for word in words):
            return True
        labels = [cell for cell, kind in zip(row, self.kinds, strict=False) if kind == "word"]
        is_unlabelled = all(label.lower() in MISSING for label in labels)
        return is_unlabelled and (len(set(words)) > 1 or bool({"word", "date"} & set(self.kinds)))

    def are_titled_by(self, row: Row) -> bool:
        could_be_data = len(row) >= len(self.kinds) and self.kinds[:1] == ["word"]
        return not could_be_data and not any(row[1:]) and _kinds([row[:1]]) == [["word"]]

    def have_words_in(self, row: Row) -> bool:
        return bool(self._split(row)[0])

    def _split(self, row: Row) -> tuple[list[str], list[str]]:
        """The cells above numbers and dates: those of another kind, and those of the same."""
        cells = [
            (cell, kind == expected)
            for cell, kind, expected in zip(row, _kinds([row])[0], self.kinds, strict=False)
            if kind and expected in ("number", "date")
        ]
        return [c for c, same in cells if not same], [c for c, same in cells if same]


def _kinds(rows: Sequence[Row]) -> list[list[str]]:
    cells = pl.Series([cell for row in rows for cell in row], dtype=pl.String)
    kinds = iter(
        pl.select(
            pl.when(cells.str.to_lowercase().is_in(MISSING))
            .then(pl.lit(""))
            .when(is_number(cells))
            .then(pl.lit("number"))
            .when(cells.str.contains(_DATE))
            .then(pl.lit("date"))
            .otherwise(pl.lit("word"))
        )
        .to_series()
        .to_list()
    )
    return [[next(kinds) for _ in row] for row in rows]


def _is_axis(values: Row) -> bool:
    """Years, wavelengths and pandas' 0, 1, 2 are names, though they are numbers."""
    if not all(value.isdecimal() and len(value) < 10 for value in values):
        return False
    numbers = [int(value) for value in values]
    steps = {after - before for before, after in pairwise(numbers)}
    if steps == {1} and (1900 <= numbers[0] <= 2100 or numbers[:3] == [0, 1, 2]):
        return True
    return len(numbers) >= 8 and len(steps) == 1 and steps != {0}


def _is_title(rows: Sequence[Row], index: int, width: int) -> bool:
    row = rows[index]
    if _extent(row) >= width:
        return False
    filled = sum(map(bool, row))
    set_apart = any(not any(below) for below in rows[index + 1 : index + 10])
    return len(row) < width or 2 * filled <= width or (filled <= 2 and set_apart)


def _first_row(rows: Sequence[Row], candidates: list[int], columns: _Columns) -> int:
    """A title as wide as the table gives itself away by a gap, or a length, before the header."""
    for index, below in pairwise(candidates[:20]):
        is_apart = below > index + 1 or _extent(rows[index]) > len(rows[below])
        if not (columns.have_words_in(rows[index]) and columns.have_words_in(rows[below])):
            break
        if is_apart and columns.are_named_by(rows[below]):
            return below
    return candidates[0]


def _modest_header(row: Row, width: int) -> Row:
    """The names in a row that passed for a title or, as NumPy writes its header, a comment."""
    if not is_comment(row):
        return row if 2 * len(row) >= width else []
    names = [name for name in (row[0].lstrip("# "), *row[1:]) if name]
    return names if len(names) == width > 1 else []


def _headed(names: Row, rows: Sequence[Row], below: int, columns: _Columns) -> Layout:
    check_width(len(names))
    has_units = below < len(rows) and columns.are_measured_in(rows[below])
    return Layout(below + has_units, list(names), len(names))


def _extent(row: Row) -> int:
    return max((position + 1 for position, cell in enumerate(row) if cell), default=0)


def _is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells.is_null()
    return cells.str.strip_chars().fill_null("") == ""


def _is_empty(cells: pl.Series) -> bool:
    return _is_blank(cells.head(20)).all() and _is_blank(cells).all()


def _without_blank_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """Comments go too, unless they fill the row and so may be data."""
    rows = _is_blank(cells[:, -1]).arg_true()
    for column in cells[:, :-1]:
        if rows.is_empty():
            return cells
        rows = rows.filter(_is_blank(column.gather(rows)) | _is_remark(cells[:, 0].gather(rows)))
    return cells.filter(~pl.int_range(pl.len()).is_in(rows.implode())) if len(rows) else cells


def _is_remark(first_cells: pl.Series) -> pl.Series:
    return first_cells.cast(pl.String).str.contains(COMMENT).fill_null(False)
