"""Formats that carry their own types: Parquet and NumPy arrays."""

from tokenize import TokenError
from typing import IO

import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.layout import unique_names
from hullwatch.tables.limits import check_width


def read_parquet(stream: IO[bytes]) -> pl.DataFrame:
    try:
        check_width(len(pl.read_parquet_schema(stream)))
        stream.seek(0)
        table = pl.read_parquet(stream)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError("is damaged or is not a Parquet file") from None
    table.columns = unique_names(table.columns)
    return table


def read_npy(stream: IO[bytes]) -> tuple[pl.DataFrame, bool]:
    """The array, and whether its columns have names."""
    import numpy as np

    try:
        array = np.lib.format.read_array(stream, allow_pickle=False)
    except (ValueError, EOFError, MemoryError, SyntaxError, TokenError):
        raise InputError("is damaged, holds Python objects, or is not a NumPy array") from None
    if array.dtype.names and array.ndim == 1:
        columns = {name: array[name] for name in array.dtype.names}
    elif array.ndim in (1, 2):
        matrix = array[:, None] if array.ndim == 1 else array
        check_width(matrix.shape[1])
        columns = {f"x{position}": column for position, column in enumerate(matrix.T)}
    else:
        raise InputError(f"has {array.ndim} dimensions, and a table has one or two")
    for name, column in columns.items():
        if column.dtype.kind not in "biufU" or column.ndim > 1:
            raise InputError(f"column {name!r} holds {column.dtype}, not real numbers or text")
        native = np.float64 if column.dtype.kind == "f" else column.dtype.newbyteorder("=")
        columns[name] = column.astype(native)
    return pl.DataFrame(columns), bool(array.dtype.names)


def widen(column: pl.Series) -> pl.Series:
    """The column in the types that a CSV file would give: Int64, Float64 or String."""
    if column.dtype.is_float() or column.dtype.is_decimal() or column.dtype == pl.Null:
        return column.cast(pl.Float64).fill_nan(None)
    if column.dtype.is_integer():
        integers = column.cast(pl.Int64, strict=False)
        return integers if integers.null_count() == column.null_count() else column.cast(pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
