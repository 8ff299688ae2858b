"""The result of looking through a table."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from hullwatch.core import settings
from hullwatch.numerics import progress
from hullwatch.tables.frames import Rows
from hullwatch.tables.schema import Schema
from hullwatch.tables.writing import check_output, holds_types, write_table


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """A score, a p-value and a verdict for every input row. Reasons are worked out on demand."""

    scores: np.ndarray
    p_values: np.ndarray
    anomalies: np.ndarray  # of booleans
    rule: str  # what made a row an anomaly, in words
    schema: Schema
    rows: Rows
    _explain: Callable[[Rows], list[str]]

    @cached_property
    def n_anomalies(self) -> int:
        return int(self.anomalies.sum())

    def to_frame(self) -> pl.DataFrame:
        """A line per input row: row (from 0), score, p_value, anomaly, and an anomaly's reason."""
        flagged = np.flatnonzero(self.anomalies)
        reasons = pl.repeat(None, len(self.scores), dtype=pl.String, eager=True)
        reasons.scatter(flagged, pl.Series(self.explain(flagged), dtype=pl.String))
        return self._frame(np.arange(len(self.scores)), reasons)

    def top(self, n: int | None = None) -> pl.DataFrame:
        """The `n` highest-scoring rows, flagged or not, each with its reason; by default, all
        the anomalies."""
        n = self.n_anomalies if n is None else settings.count("n", n, least=0)
        cut = np.partition(self.scores, -n)[-n] if 0 < n < len(self.scores) else -np.inf
        candidates = np.flatnonzero(self.scores >= cut) if n else np.empty(0, int)
        rows = candidates[np.argsort(-self.scores[candidates], kind="stable")[:n]]
        return self._frame(rows, pl.Series(self.explain(rows), dtype=pl.String))

    def explain(self, rows: np.ndarray | list[int]) -> list[str]:
        """The reasons of any rows, by number."""
        return self._explain(self.rows.take(np.asarray(rows, int))) if len(rows) else []

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write every input row as it came, with the columns of `to_frame` added."""
        check_output(path, inputs=self.rows.files)
        table, added = self.rows.as_given(typed=holds_types(path)), self.to_frame()
        progress.stage("writing")
        for column in added:
            name = column.name
            while name in table.columns:  # the user's own `score` stays as it is
                name = f"hullwatch_{name}"
            table = table.with_columns(column.alias(name))
        write_table(table, path)

    def summary(self) -> str:
        rows = f"{len(self.scores):,} row{'s' * (len(self.scores) != 1)}"
        found = {0: "Nothing found", 1: "1 anomaly"}.get(self.n_anomalies)
        return f"{found or f'{self.n_anomalies:,} anomalies'} in {rows}, at {self.rule}."

    def __repr__(self) -> str:
        top = self.top(min(self.n_anomalies, 5)).select("row", "reason").iter_rows()
        return "\n".join([self.summary(), *(f"  row {row}: {reason}" for row, reason in top)])

    def _frame(self, rows: np.ndarray, reasons: pl.Series) -> pl.DataFrame:
        columns = {"score": self.scores, "p_value": self.p_values, "anomaly": self.anomalies}
        picked = {name: values[rows] for name, values in columns.items()}
        return pl.DataFrame({"row": rows, **picked, "reason": reasons})
