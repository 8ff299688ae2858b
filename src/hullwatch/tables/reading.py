"""Read a table from a file as people save it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables import typed_formats
from hullwatch.tables.delimited import read_delimited
from hullwatch.tables.numbers import type_columns
from hullwatch.tables.streams import as_utf8, first_bytes, open_bytes

_SIGNATURES = {b"PAR1\x15": "parquet", b"PK\x03\x04": "xlsx", b"\x93NUMPY": "npy", b'{"': "jsonl"}
_SUFFIXES = {
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".xlsm": "xlsx",
    ".xls": "xlsx",  # so that the message says what is expected
    ".npy": "npy",
    ".las": "las",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
_SEPARATOR_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}


@dataclass(frozen=True)
class Table:
    name: str  # for messages: the path as given, or "standard input"
    frame: pl.DataFrame  # typed, for analysis
    original: pl.DataFrame  # the same rows and names, with cells as the file spelled them
    named: bool  # False when the file had no header; the columns are then x0, x1, ...


def read_table(
    source: str | os.PathLike[str],
    *,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Table:
    """Read delimited text, Parquet, JSON Lines, xlsx, LAS or npy; "-" is standard input.

    An option left at None is worked out from the file. Anything that cannot be read, or could
    be read in two ways, raises an `InputError` that names the file.
    """
    source = os.fspath(source)
    name = "standard input" if source == "-" else source
    try:
        separator = _checked_separator(separator)
        if decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {decimal!r}")
        with open_bytes(source) as stream:
            kind = _format_of(source, stream)
            if sheet is not None and kind != "xlsx":
                raise InputError("is not a workbook, so --sheet does not apply")
            if kind == "text":
                with as_utf8(stream, encoding) as utf8:
                    original, named, separator = read_delimited(utf8, header, separator)
                frame = type_columns(original, decimal, separator)
            else:
                cells, named = _read_cells(kind, stream, header, encoding, sheet)
                widened = pl.DataFrame([typed_formats.widen(column) for column in cells])
                # Text in a sheet is typed by hand, and is as doubtful as in a tab-separated file.
                frame = type_columns(widened, decimal, "\t" if kind == "xlsx" else None)
                original = cells if kind == "parquet" else frame  # It keeps its own types.
        if frame.is_empty():
            raise InputError("has no rows of data")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None
    return Table(name, frame, original, named)


def _read_cells(
    kind: str, stream: IO[bytes], header: bool | None, encoding: str | None, sheet: str | None
) -> tuple[pl.DataFrame, bool]:
    from hullwatch.tables.json_lines import read_json_lines
    from hullwatch.tables.well_logs import read_las
    from hullwatch.tables.workbooks import read_sheet

    if kind == "xlsx":
        return read_sheet(stream, header, sheet)
    if kind == "parquet":
        return typed_formats.read_parquet(stream), True
    if kind == "npy":
        return typed_formats.read_npy(stream)
    with as_utf8(stream, encoding) as utf8:
        return (read_las(utf8) if kind == "las" else read_json_lines(utf8)), True


def _format_of(source: str, stream: IO[bytes]) -> str:
    """The suffix decides. Without a known one, as on standard input, the first bytes do."""
    suffix = Path(source.lower().removesuffix(".gz")).suffix
    start = first_bytes(stream, 8)
    signed = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return _SUFFIXES.get(suffix) or next(signed, "text")


def _checked_separator(separator: str | None) -> str | None:
    if separator is None:
        return None
    separator = _SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError(f"--separator must be one character, tab or space, not {separator!r}")
    return separator
