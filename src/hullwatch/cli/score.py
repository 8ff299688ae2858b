from pathlib import Path
from typing import Annotated

from typer import Argument

import hullwatch as hw
from hullwatch.cli import options


def score(
    model: Annotated[Path, Argument(metavar="MODEL", help="A file from `hullwatch fit`.")],
    file: options.File,
    out: options.Out = None,
    top: options.Top = None,
    json: options.Json = False,
    fail_on_anomaly: options.FailOnAnomaly = False,
    false_alarm_rate: options.FalseAlarmRate = None,
    fdr: options.Fdr = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> int:
    """Judge new rows by a saved model.

    Rows are flagged at the model's false-alarm rate, unless another rate is given.
    """
    from hullwatch.cli import display
    from hullwatch.tables.writing import check_output

    if out:
        check_output(out, inputs=[file, model])
    with display.progress():
        fitted = hw.load(model)
        table = hw.read_table(
            file,
            header=header,
            separator=separator,
            decimal=decimal,
            encoding=encoding,
            sheet=sheet,
        )
        found = hw.score(fitted, table, false_alarm_rate=false_alarm_rate, fdr=fdr)
        if out:
            found.write(out)
    display.findings(found, top, json, out)
    return int(fail_on_anomaly and found.n_anomalies > 0)
