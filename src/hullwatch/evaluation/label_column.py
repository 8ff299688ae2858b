"""Taking the labels out of a table, so that no detector can see them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.frames import Rows, as_rows
from hullwatch.tables.schema import locate


def take_label(rows: Rows, label: Any) -> tuple[Rows, pl.Series, str | None]:
    """The table without its label column, the labels, and that column's name."""
    if isinstance(label, str | int | np.integer):
        position = locate([label], rows.names, rows.source)[0]  # type: ignore[list-item]
        return (
            _without(rows, rows.names[position]),
            rows.column(position),
            rows.names[position],
        )
    values = np.asarray(label, dtype=object if isinstance(label, list | tuple) else None)
    if values.shape != (len(rows),):
        raise InputError(f"label must be a column, or one value for each of {len(rows)} rows")
    return rows, as_rows(values[:, None]).column(0), None


def _without(rows: Rows, name: str) -> Rows:
    if len(rows.names) == 1:
        raise InputError(f"{rows.source} has no column but the label")
    columns = {other: rows.column(j) for j, other in enumerate(rows.names) if other != name}
    return replace(rows, data=pl.DataFrame(columns))


def reference_rows(reference: Any, rows: Rows, label: str | None) -> Rows:
    """A second table, laid out like the unlabelled `rows` whether or not it had a label column."""
    normal = as_rows(reference)
    if label is None:
        return normal
    if not normal.named and len(normal.names) == len(rows.names):
        columns = {name: normal.column(j) for j, name in enumerate(rows.names)}
        return replace(normal, data=pl.DataFrame(columns))
    return _without(normal, label) if label in normal.names else normal


def by_name(parameters: dict[str, Any], rows: Rows, label: str | None) -> dict[str, Any]:
    """Name the columns that `parameters` number, as taking out the label shifts their places."""

    def names(columns: Any) -> list[str]:
        return [rows.names[j] for j in locate(columns, rows.names, rows.source)]

    named = dict(parameters)
    for role in ("ignore", "only", "category", "number"):
        if parameters.get(role) is not None:
            named[role] = [name for name in names(parameters[role]) if name != label]
            if role == "only" and label in names(parameters[role]):
                raise InputError(f"{label!r} is the label, so it cannot be scored")
    if isinstance(sides := parameters.get("direction"), Mapping):
        named["direction"] = dict(zip(names(list(sides)), sides.values(), strict=True))
    if parameters.get("target") is not None:
        named["target"] = names([parameters["target"]])[0]
    return named
