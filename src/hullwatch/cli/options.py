"""The arguments that commands share, and their translation into parameters."""

import ast
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hullwatch.errors import InputError

File = Annotated[str, Argument(metavar="FILE", help="A table, or - for standard input.")]
Detector = Annotated[str, Option(metavar="NAME", help="A method from `hullwatch detectors`.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter of the detector.")
]

Target = Annotated[
    str | None, Option(metavar="COL", help="Seek rows where the others fail to predict this one.")
]
Reference = Annotated[
    str | None, Option(metavar="FILE", help="Normal rows to judge the table against.")
]

Ignore = Annotated[list[str] | None, Option(metavar="COLS", help="Columns to leave out: a,b.")]
Only = Annotated[list[str] | None, Option(metavar="COLS", help="Score just these columns.")]
Category = Annotated[list[str] | None, Option(metavar="COLS", help="Read these as categories.")]
Number = Annotated[list[str] | None, Option(metavar="COLS", help="Read these as numbers.")]
Direction = Annotated[
    list[str] | None, Option(metavar="COL=high|low", help="Only this side is of concern.")
]

FalseAlarmRate = Annotated[
    float | None, Option(metavar="RATE", help="The share of normal rows to flag, such as 0.01.")
]
Fdr = Annotated[
    float | None, Option(metavar="RATE", help="The share of findings that may be false.")
]

Out = Annotated[
    Path | None, Option(metavar="FILE", help="Write every row, with its score and reason.")
]
Top = Annotated[
    int | None, Option(min=0, metavar="N", help="Show the N highest rows, flagged or not.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object instead of a table.")]
FailOnAnomaly = Annotated[bool, Option("--fail-on-anomaly", help="Exit with 1 if any is found.")]

Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
]
Separator = Annotated[str | None, Option(metavar="CHAR", help="What stands between cells.")]
Decimal = Annotated[str | None, Option(metavar="CHAR", help="The decimal mark: . or ,")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]


def parameters(
    names: list[str],
    settings: list[str] | None,
    direction: list[str] | None,
    target: str | None = None,
    **roles: list[str] | None,
) -> dict[str, Any]:
    """The detector's parameters, for a table whose columns have these `names`."""
    found: dict[str, Any] = {
        role: [_column(part, names) for item in items for part in _split(item, names)]
        for role, items in roles.items()
        if items
    }
    if target:
        found["target"] = _column(target, names)
    if direction:
        found["direction"] = {_column(c, names): side for c, side in _pairs("direction", direction)}
    return found | {name: _value(text) for name, text in _pairs("set", settings or [])}


def _split(item: str, names: list[str]) -> list[str]:
    return [item] if item in names else [part.strip() for part in item.split(",") if part.strip()]


def _column(text: str, names: list[str]) -> str | int:
    return int(text) if text.isdecimal() and text not in names else text


def _pairs(option: str, items: list[str]) -> list[tuple[str, str]]:
    for item in items:
        if "=" not in item:
            raise InputError(f"--{option} takes NAME=VALUE, not {item!r}")
    return [(name.strip(), value.strip()) for name, _, value in (i.rpartition("=") for i in items)]


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text.title() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError):
        return text
