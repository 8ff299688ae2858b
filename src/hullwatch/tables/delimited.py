"""CSV and its relatives, as a table of text."""

import csv
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.dialect import SPACES, find_separator
from hullwatch.tables.layout import HEAD_ROWS, Layout, find_layout, is_comment, name_columns
from hullwatch.tables.limits import MAX_LINE_BYTES, check_width
from hullwatch.tables.streams import first_bytes, open_text

_HEAD_BYTES = 1 << 20
_BLOCK_BYTES = 8 << 20
_CELLS_PER_BATCH = 200_000


def read_delimited(
    stream: IO[bytes], header: bool | None, separator: str | None
) -> tuple[pl.DataFrame, bool, str]:
    """The cells of a UTF-8 stream, whether a header named them, and the separator."""
    lines = _head(stream)
    separator = separator or find_separator(lines)
    with open_text(stream) as text:
        head = list(islice(_records(text, separator), len(lines)))
    layout = find_layout([[cell.strip() for cell in row] for _, row in head], header)
    skipped = head[layout.first_row - 1][0] if layout.first_row else 0

    cells = None
    if _suits_polars("".join(lines), separator):
        width = max([layout.width, *(len(row) for _, row in head[layout.first_row :][:1])])
        cells = _read_quickly(stream, separator, skipped, layout, width)
    if cells is None:
        cells = _read_carefully(stream, separator, layout)
    return name_columns(cells, layout.header), layout.header is not None, separator


def _head(stream: IO[bytes]) -> list[str]:
    lines: list[str] = []
    size = 0
    with open_text(stream) as text:
        while len(lines) < HEAD_ROWS and (size < _HEAD_BYTES or len(lines) < 10):
            line = text.readline(MAX_LINE_BYTES)
            if not line:
                break
            if len(line) == MAX_LINE_BYTES:
                raise InputError(f"line {len(lines) + 1} is over {MAX_LINE_BYTES >> 20} MiB long")
            lines.append(line)
            size += len(line)
    if len(re.findall("[\0-\x08\x0e-\x19]", "".join(lines)[:10_000])) > min(size, 10_000) / 50:
        raise InputError("is binary, not a table in a known format")
    return lines


def _suits_polars(head: str, separator: str) -> bool:
    """Whether Polars will either read the file rightly or fail, and never misread it."""
    has_padded_quotes = f'{separator} "' in head or (' "' in head and f"{separator}  " in head)
    has_bare_returns = head.count("\r") > head.count("\r\n")
    is_one_byte = separator.isascii() and separator != SPACES
    return is_one_byte and not (has_padded_quotes or has_bare_returns)


def _read_quickly(
    stream: IO[bytes], separator: str, skipped_lines: int, layout: Layout, width: int
) -> pl.DataFrame | None:
    """Read with Polars, or give None for a file with irregular rows."""
    check_width(width)
    stream.seek(len(BOM_UTF8) if first_bytes(stream, len(BOM_UTF8)) == BOM_UTF8 else 0)
    for _ in range(skipped_lines):
        stream.readline()
    try:
        cells = pl.concat(
            pl.read_csv(
                block,
                has_header=False,
                separator=separator,
                skip_lines=1,
                schema=_schema(width),
                missing_columns="insert",
            )
            for block in _blocks(stream)
        )
    except pl.exceptions.PolarsError:
        return None
    only_trailing_separators = all(c.null_count() == len(c) for c in cells[:, layout.width :])
    return cells[:, : layout.width] if only_trailing_separators else None


def _blocks(stream: IO[bytes]) -> Iterator[bytes]:
    """Whole rows, a block at a time, so that the file is never in memory beside its cells."""
    while True:
        # Polars would take a block that starts with "x^" for zlib, so each gets a line to skip.
        parts = [b"\n", stream.read(_BLOCK_BYTES), stream.readline()]
        quotes = sum(part.count(b'"') for part in parts if b'"' in part)
        while quotes % 2 and len(parts) < 10_000 and (line := stream.readline()):
            parts.append(line)
            quotes += line.count(b'"')
        yield b"".join(parts)
        if not parts[-1]:
            return


def _read_carefully(stream: IO[bytes], separator: str, layout: Layout) -> pl.DataFrame:
    """Read row by row, which allows for stray quotes and padding, and can name a bad line."""
    schema = _schema(layout.width)
    batches = [pl.DataFrame(schema=schema)]
    with open_text(stream) as text:
        records = islice(_records(text, separator), layout.first_row, None)
        rows = (_fitted(row, line, layout.width, separator) for line, row in records)
        while batch := list(islice(rows, _CELLS_PER_BATCH // layout.width)):
            batches.append(pl.DataFrame(batch, schema, orient="row"))
    return pl.concat(batches)


def _fitted(row: list[str], line: int, width: int, separator: str) -> list[str | None]:
    if len(row) != width and is_comment(row):
        row = []
    # Between spaces an empty cell leaves no trace, so a short row may have shifted.
    is_short = separator == SPACES and 0 < len(row) < width
    if is_short or any(cell.strip() for cell in row[width:]):
        raise InputError(
            f"line {line} has {len(row)} cells where the table has {width}; "
            "mend the line, or give --separator"
        )
    return [cell or None for cell in row[:width]] + [None] * (width - len(row))


def _records(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, with the number of its last line."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    else:
        lines = _unpadded(lines, separator)
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=separator == SPACES, strict=True
    )
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            yield line, row
    except csv.Error:
        raise InputError(f"line {line + 1} has a quote that is not closed properly") from None


def _unpadded(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Remove spaces between a separator and a quote, which would hide the quote."""
    mark = re.escape(separator)
    before_opening = f'(?<![^{mark}]) +(?="[^"{mark}])'
    after_closing = f'(?<=[^"{mark} ]") +(?={mark}|\r|$)'
    padding = re.compile(f"{before_opening}|{after_closing}")
    return (padding.sub("", line) if '"' in line else line for line in lines)


def _schema(width: int) -> dict[str, type[pl.String]]:
    return {f"column_{position}": pl.String for position in range(width)}
