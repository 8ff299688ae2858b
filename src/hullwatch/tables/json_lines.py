"""JSON Lines, or a JSON array of objects, as a table of text and booleans."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.layout import unique_names
from hullwatch.tables.limits import check_width
from hullwatch.tables.streams import first_bytes, open_text

_ROWS_PER_BATCH = 10_000
# Numbers stay as spelled, so that they are typed by the same rules as those of a CSV file.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json_lines(stream: IO[bytes]) -> pl.DataFrame:
    """One row an object. Nested keys become columns such as "pump.speed"; a list is text."""
    keys: dict[str, None] = {}
    batches = []
    is_array = re.match(rb"(\xef\xbb\xbf)?\s*\[\s*\{", first_bytes(stream, 1000))
    with open_text(stream) as text:
        records = _array_items(text) if is_array else _records(text)
        while rows := list(islice(records, _ROWS_PER_BATCH)):
            keys.update((key, None) for row in rows for key in row)
            check_width(len(keys))
            columns = {key: [row.get(key) for row in rows] for key in keys}
            batches.append(pl.DataFrame(columns, dict.fromkeys(keys, pl.String)))
    if not keys:
        raise InputError("holds no table")
    cells = pl.DataFrame([_with_booleans(c) for c in pl.concat(batches, how="diagonal")])
    cells.columns = unique_names([key.strip() for key in keys])
    return cells


def _records(text: IO[str]) -> Iterator[dict[str, str | None]]:
    for number, line in enumerate(text, start=1):
        if line.strip():
            yield _row(_decode(line.rstrip(), number), f"line {number}")


def _array_items(text: IO[str]) -> Iterator[dict[str, str | None]]:
    for number, item in enumerate(_decode(text.read(), 1), start=1):
        yield _row(item, f"item {number}")


def _decode(text: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except (json.JSONDecodeError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise InputError(f"line {line} is not valid JSON; write one object a line") from None


def _row(record: object, place: str) -> dict[str, str | None]:
    if not isinstance(record, dict):
        raise InputError(f"{place} is not a JSON object")
    return dict(_flattened(record))


def _flattened(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str | None]]:
    for key, value in record.items():
        if value is None or isinstance(value, str):
            yield prefix + key, value
        elif isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, f"[{', '.join(map(str, value))}]"
        else:
            yield prefix + key, json.dumps(value)


def _with_booleans(cells: pl.Series) -> pl.Series:
    is_boolean = cells.null_count() < len(cells) and cells.is_in(["true", "false"]).all()
    return cells == "true" if is_boolean else cells
