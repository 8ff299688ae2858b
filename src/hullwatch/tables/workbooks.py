"""A sheet of an Excel workbook, as a table of text."""

import re
import zipfile
import zlib
from typing import IO, TYPE_CHECKING

import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.layout import HEAD_ROWS, find_layout, name_columns
from hullwatch.tables.limits import MAX_SHEET_CELLS, check_unpacked_size

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def read_sheet(
    stream: IO[bytes], header: bool | None, sheet: str | None
) -> tuple[pl.DataFrame, bool]:
    """The cells of the sheet, and whether a header named them."""
    import fastexcel

    try:
        _check_size(stream)
        stream.seek(0)
        book = fastexcel.read_excel(stream.read())
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"has no sheet {sheet!r}; it has {_listed(book.sheet_names)}")
        cells = _cells(book, sheet or _sheet_with_the_table(book))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError("is damaged, has a password, or is not an xlsx workbook") from None
    head = [[(cell or "").strip() for cell in row] for row in cells.head(HEAD_ROWS).rows()]
    layout = find_layout(head, header)
    cells = name_columns(cells[layout.first_row :], layout.header)
    return pl.DataFrame([_without_midnight(c) for c in cells]), layout.header is not None


def _check_size(stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        check_unpacked_size(sum(p.file_size for p in parts), sum(p.compress_size for p in parts))
        for part in parts:
            with archive.open(part) as xml:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', xml.read(4096))
            # One forgotten cell in a far corner makes the reader allocate the whole rectangle.
            if corner and _column_number(corner[1]) * int(corner[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"a sheet reaches cell {(corner[1] + corner[2]).decode()}; "
                    f"the limit is {MAX_SHEET_CELLS:,} cells"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))


def _sheet_with_the_table(book: "ExcelReader") -> str:
    """The one visible sheet that is more than a cover or a few notes."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names]
    sheets = [sheet for sheet in sheets if sheet.visible == "visible"] or sheets
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    rivals = [
        sheet.name
        for sheet in sheets
        if sheet is largest
        or 2 * sheet.height * sheet.width > largest.height * largest.width
        or (sheet.height > 10 and sheet.width > 1)
    ]
    if len(rivals) > 1:
        raise InputError(f"has tables on sheets {_listed(rivals)}; choose one with --sheet")
    return largest.name


def _cells(book: "ExcelReader", sheet: str) -> pl.DataFrame:
    # Text keeps the words among the numbers, but rounds the numbers: so read both.
    text = book.load_sheet(sheet, header_row=None, dtypes="string").to_polars()
    exact = book.load_sheet(sheet, header_row=None, dtypes="float").to_polars()
    return text.select(
        pl.when(pl.col(column.name).cast(pl.Float64, strict=False) != column)
        .then(column.cast(pl.String))
        .otherwise(pl.col(column.name))
        .alias(column.name)
        for column in exact
    )


def _without_midnight(cells: pl.Series) -> pl.Series:
    """A workbook stores a date as its midnight."""
    if cells.str.ends_with(" 00:00:00").all():
        return cells.str.strip_suffix(" 00:00:00")
    return cells


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
