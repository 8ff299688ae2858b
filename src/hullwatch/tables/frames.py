"""Whatever users pass as a table, as one of two things: a Polars frame or a float matrix."""

import os
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.layout import unique_names
from hullwatch.tables.reading import Table, read_table


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows to fit or score. All-number arrays skip Polars, which keeps small calls quick."""

    data: pl.DataFrame | np.ndarray
    named: bool
    table: Table | None = None  # the file that they came from

    def __len__(self) -> int:
        return len(self.data)

    @property
    def source(self) -> str:
        return self.table.name if self.table else "the table"

    @property
    def files(self) -> list[str]:
        return [self.table.name] if self.table else []

    @property
    def names(self) -> list[str]:
        if isinstance(self.data, pl.DataFrame):
            return self.data.columns
        return [f"x{j}" for j in range(self.data.shape[1])]

    def column(self, position: int) -> pl.Series:
        """The values alone: Polars would take a name such as `*` for a pattern."""
        if isinstance(self.data, pl.DataFrame):
            return self.data.to_series(position).alias("")
        return pl.Series(self.data[:, position])

    def take(self, rows: np.ndarray) -> "Rows":
        return Rows(self.data[rows], self.named)

    def as_given(self, typed: bool) -> pl.DataFrame:
        """The rows as a frame. A file's cells keep their spelling, unless `typed` is asked for."""
        if self.table:
            original, frame = self.table.original, self.table.frame
            is_text = all(dtype == pl.String for dtype in original.dtypes)
            return frame if typed and is_text else original
        if isinstance(self.data, np.ndarray):
            return pl.from_numpy(self.data, self.names, orient="row")
        return pl.DataFrame(dict(zip(unique_names(self.names), self.data, strict=True)))


def as_rows(X: Any) -> Rows:
    """Accept a path, a NumPy array, nested lists, or a pandas, Polars or Arrow table."""
    if isinstance(X, Rows):
        return X
    if isinstance(X, np.ndarray) and not X.dtype.names:
        return _from_array(X)
    if hasattr(X, "toarray"):
        raise InputError("sparse input is not supported: convert it with .toarray()")
    if isinstance(X, str | os.PathLike):
        X = read_table(X)
    if isinstance(X, Table):
        return Rows(X.frame, X.named, X)
    if isinstance(X, pl.LazyFrame):
        X = X.collect()
    if isinstance(X, dict | np.ndarray) or (isinstance(X, list) and X and isinstance(X[0], dict)):
        try:
            X = pl.DataFrame(X, strict=False, infer_schema_length=None)
        except pl.exceptions.ShapeError:
            raise InputError("the columns are not all of the same length") from None
    if isinstance(X, pl.DataFrame):
        return Rows(X, named=True)
    try:
        frame = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(" ".join(str(error).split())) from error
    if isinstance(frame, nw.Series):
        frame = frame.to_frame()
    if not isinstance(frame, nw.DataFrame):
        return _from_array(np.asarray(X, dtype=object if isinstance(X, list | tuple) else None))
    if not frame.implementation.is_pandas_like():
        return Rows(frame.to_polars(), named=True)
    named = frame.columns != list(range(len(frame.columns)))  # pandas' stand-in for no names
    columns = {
        str(column.name) if named else f"x{column.name}": _from_pandas(column)
        for column in frame.iter_columns()
    }
    return Rows(pl.DataFrame(columns), named)


def _from_pandas(column: Any) -> pl.Series:
    """Convert without PyArrow, which pandas users need not have."""
    values = column.to_numpy()
    if values.dtype.kind in "mM":  # Polars has no whole seconds
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    if values.dtype.kind in "biuf":
        return pl.Series(values)
    values = values.astype(object)
    values[column.is_null().to_numpy()] = None
    return _from_objects(values)


def _from_objects(values: np.ndarray) -> pl.Series:
    cells = [None if cell is None or cell != cell else cell for cell in values.tolist()]
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds and kinds <= {bool, np.bool_}:
        return pl.Series([None if cell is None else bool(cell) for cell in cells])
    if kinds and all(issubclass(kind, int | float | np.number) for kind in kinds):
        return pl.Series(np.array(cells, dtype=float))
    return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)


def _from_array(X: np.ndarray) -> Rows:
    if X.ndim != 2:
        raise InputError(
            f"expected rows by columns, got an array of shape {X.shape}. Reshape your data "
            "with .reshape(-1, 1) for one column, or .reshape(1, -1) for one row"
        )
    if X.dtype.kind == "c":
        raise InputError("Complex data not supported: pass real and imaginary parts as columns")
    if X.dtype.kind in "biuf":
        if isinstance(X, np.ma.MaskedArray):
            X = np.ma.filled(X.astype(float), np.nan)
        return Rows(np.ascontiguousarray(X, dtype=float), named=False)
    columns = {f"x{j}": _from_objects(X[:, j].astype(object)) for j in range(X.shape[1])}
    return Rows(pl.DataFrame(columns), named=False)
