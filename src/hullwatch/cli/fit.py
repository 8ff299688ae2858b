from pathlib import Path
from typing import Annotated

from typer import Option

import hullwatch as hw
from hullwatch.cli import options


def fit(
    file: options.File,
    out: Annotated[Path, Option(metavar="MODEL", help="Where to save the model.")],
    json: options.Json = False,
    false_alarm_rate: options.FalseAlarmRate = 0.01,
    contaminated: Annotated[
        bool, Option("--contaminated", help="The file may hold anomalies.")
    ] = False,
    ignore: options.Ignore = None,
    only: options.Only = None,
    category: options.Category = None,
    number: options.Number = None,
    direction: options.Direction = None,
    target: options.Target = None,
    detector: options.Detector = "auto",
    settings: options.Settings = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Learn what is normal from a table, and save a model."""
    from hullwatch.cli import display
    from hullwatch.tables.writing import check_destination

    check_destination(out, inputs=[file])
    with display.progress():
        table = hw.read_table(
            file,
            header=header,
            separator=separator,
            decimal=decimal,
            encoding=encoding,
            sheet=sheet,
        )
        roles = {"ignore": ignore, "only": only, "category": category, "number": number}
        parameters = options.parameters(table.frame.columns, settings, direction, target, **roles)
        basics = {"false_alarm_rate": false_alarm_rate, "contaminated": contaminated}
        model = hw.make_detector(detector, **basics | parameters).fit(table)
        model.save(out)
    display.model(model, json, out)
