from functools import partial

import hullwatch as hw
from hullwatch.cli import options


def scan(
    file: options.File,
    out: options.Out = None,
    top: options.Top = None,
    json: options.Json = False,
    fail_on_anomaly: options.FailOnAnomaly = False,
    fdr: options.Fdr = None,
    false_alarm_rate: options.FalseAlarmRate = None,
    reference: options.Reference = None,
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
) -> int:
    """Find the anomalies in a table, and say why.

    Every row is ranked, and those that stand out from the rest are flagged, at a false
    discovery rate of 0.05 unless another rate is given.
    """
    from hullwatch.cli import display
    from hullwatch.tables.writing import check_output

    if out:
        check_output(out, inputs=[file, reference or file])
    with display.progress():
        read = partial(
            hw.read_table,
            header=header,
            separator=separator,
            decimal=decimal,
            encoding=encoding,
            sheet=sheet,
        )
        table, normal = read(file), read(reference) if reference else None
        roles = {"ignore": ignore, "only": only, "category": category, "number": number}
        parameters = options.parameters(table.frame.columns, settings, direction, target, **roles)
        rates = {"fdr": fdr, "false_alarm_rate": false_alarm_rate}
        found = hw.scan(table, detector, reference=normal, **rates | parameters)
        if out:
            found.write(out)
    display.findings(found, top, json, out)
    return int(fail_on_anomaly and found.n_anomalies > 0)
