"""What the commands print."""

import json
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from hullwatch.cli.text import printable
from hullwatch.numerics.progress import listening

if TYPE_CHECKING:
    from hullwatch.auto.findings import Findings
    from hullwatch.core.detector import Detector
    from hullwatch.tables.schema import Schema

_SHOWN = 10
_MOST_NAMES = 40


def findings(found: "Findings", top: int | None, as_json: bool, out: Path | None) -> None:
    if as_json:
        counts = {"rows": len(found.scores), "anomalies": found.n_anomalies, "rule": found.rule}
        listed = {"columns": _roles(found.schema), "findings": found.top(top).to_dicts()}
        print(json.dumps(counts | listed))
        return
    typer.secho(found.summary(), bold=True)
    _columns(found.schema)
    shown = found.top(min(found.n_anomalies, _SHOWN) if top is None else top)
    if len(shown):
        width = max(3, len(str(shown["row"].max())))
        typer.secho(f"\n{'row':>{width}}  {'p-value':>7}  reason", bold=True)
        for row, _, p_value, anomaly, reason in shown.iter_rows():
            start = f"{row:>{width}}  {p_value:>7.1g}  "
            _wrapped(start, reason if anomaly else f"(not flagged) {reason}")
        more = found.n_anomalies - len(shown)
        rest = f" {more:,} more are flagged: see --top N or --out FILE." if more > 0 else ""
        _wrapped("", f"Rows count from 0, below any header.{rest}", gap=True)
    if out:
        _wrapped("", f"Wrote every row to {out}.")


def model(fitted: "Detector", as_json: bool, out: Path) -> None:
    name, rows, rate = type(fitted).__name__, len(fitted.training_scores_), fitted.false_alarm_rate
    if as_json:
        facts = {"detector": name, "rows": rows, "false_alarm_rate": rate, "model": str(out)}
        print(
            json.dumps(facts | {"threshold": fitted.threshold_, "columns": _roles(fitted.schema_)})
        )
        return
    typer.secho(
        f"Fitted {name} to {rows:,} rows, at a false-alarm rate of {100 * rate:g}%.", bold=True
    )
    _columns(fitted.schema_)
    _wrapped("", f"Saved the model to {out}.", gap=True)


@contextmanager
def progress() -> Iterator[None]:
    """Show the present stage on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:

        class Listener:
            task = bar.add_task("reading", total=None)

            def stage(self, name: str) -> None:
                bar.remove_task(self.task)
                self.task = bar.add_task(name, total=None)

            def advance(self, done: int, total: int) -> None:
                # One short of the end, or the clock would stop before the stage's next pass.
                bar.update(self.task, completed=done - 1, total=total)

        with listening(Listener()):
            yield


def _roles(schema: "Schema") -> dict[str, str]:
    return {column.name: column.role for column in schema.columns}


def _columns(schema: "Schema") -> None:
    for role, names in schema.by_role().items():
        more = f" and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
        note = " (not scored)" if role in ("time", "identifier", "free text") else ""
        _wrapped(f"  {role:<11}", ", ".join(names[:_MOST_NAMES]) + more + note)


def _wrapped(start: str, text: str, gap: bool = False) -> None:
    """Fold long lines in a terminal only, so that pipes get one finding a line."""
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    wrapper = textwrap.TextWrapper(width, start, " " * len(start), break_on_hyphens=False)
    print("\n" * gap + wrapper.fill(printable(text)))
