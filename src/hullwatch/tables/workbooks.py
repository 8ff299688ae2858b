"""A sheet of an Excel workbook, as columns of text or numbers."""

import re
import zipfile
import zlib
from functools import cache, partial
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
        cells, names = _read_table(book, sheet or _sheet_with_the_table(book), header)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError("is damaged, has a password, or is not an xlsx workbook") from None
    return name_columns(cells, names), names is not None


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


def _read_table(
    book: "ExcelReader", sheet: str, header: bool | None
) -> tuple[pl.DataFrame, list[str] | None]:
    load = partial(book.load_sheet, sheet, header_row=None, schema_sample_rows=None)
    text = load(skip_rows=0, dtypes="string").to_polars()
    head = [[(cell or "").strip() for cell in row] for row in text.head(HEAD_ROWS).rows()]
    layout = find_layout(head, header)
    text = text[layout.first_row :]
    if text.is_empty():
        return text, layout.header

    # Text keeps the words among the numbers, but rounds the numbers: so read those again.
    stored = load(skip_rows=layout.first_row).to_polars()
    floats = cache(lambda: load(skip_rows=layout.first_row, dtypes="float").to_polars())

    def faithful(cells: pl.Series) -> pl.Series:
        rounded = cells.cast(pl.Float64, strict=False)
        if (numbers := stored[cells.name]).dtype.is_numeric():
            is_whole = (numbers == cells.cast(pl.Int64, strict=False)).sum() == cells.count()
            return cells if is_whole or numbers.count() != rounded.count() else numbers
        if rounded.count():
            exact = floats()[cells.name]
            return exact.cast(pl.String).zip_with((exact != rounded).fill_null(False), cells)
        is_date = cells.str.ends_with(" 00:00:00").all()  # A date is stored as its midnight.
        return cells.str.strip_suffix(" 00:00:00") if is_date else cells

    return pl.DataFrame([faithful(cells) for cells in text]), layout.header


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names))
