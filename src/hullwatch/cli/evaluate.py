from json import dumps
from typing import Annotated, Any

from typer import Option

import hullwatch as hw
from hullwatch.cli import options
from hullwatch.cli.text import printable


def evaluate(
    file: options.File,
    label: Annotated[str, Option(metavar="COL", help="The column that says which are anomalies.")],
    anomaly: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A label that marks anomalies.")
    ] = None,
    normal: Annotated[
        list[str] | None, Option(metavar="VALUE", help="A label that marks normal rows.")
    ] = None,
    detector: Annotated[
        list[str] | None, Option(metavar="NAMES", help="The methods to compare: knn,lof.")
    ] = None,
    settings: options.Settings = None,
    json: options.Json = False,
    false_alarm_rate: options.FalseAlarmRate = 0.01,
    scan: Annotated[
        bool, Option("--scan", help="Scan the whole table, with no clean rows to fit to.")
    ] = False,
    reference: Annotated[
        str | None, Option(metavar="FILE", help="Normal rows to fit to instead.")
    ] = None,
    train_size: Annotated[
        float, Option(metavar="SIZE", help="The share or number of normal rows to fit to.")
    ] = 0.5,
    shuffle: Annotated[
        bool, Option("--shuffle/--in-order", help="Draw those at random, or take the first.")
    ] = True,
    splits: Annotated[int, Option(min=1, metavar="N", help="Repeat the draw and the fit.")] = 1,
    k: Annotated[int | None, Option("--k", min=1, metavar="N", help="For precision at k.")] = None,
    resamples: Annotated[int, Option(min=1, metavar="N", help="For the bootstrap.")] = 1000,
    confidence: Annotated[float, Option(metavar="LEVEL", help="Of the intervals.")] = 0.95,
    seed: Annotated[int, Option(min=0, metavar="N", help="For the splits and resamples.")] = 0,
    ignore: options.Ignore = None,
    only: options.Only = None,
    category: options.Category = None,
    number: options.Number = None,
    direction: options.Direction = None,
    target: options.Target = None,
    header: options.Header = None,
    separator: options.Separator = None,
    decimal: options.Decimal = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
) -> None:
    """Compare detectors on a labelled table.

    Each is fitted to half of the normal rows, and judged on all the other labelled rows, with
    bootstrap intervals. No detector sees the labels.
    """
    from hullwatch.cli import display
    from hullwatch.evaluation.compare import DEFAULT_DETECTORS

    with display.progress():
        dialect = {"separator": separator, "decimal": decimal, "encoding": encoding}
        table = hw.read_table(file, header=header, sheet=sheet, **dialect)
        names = table.frame.columns
        roles = {"ignore": ignore, "only": only, "category": category, "number": number}
        chosen = [name.strip() for item in detector or [] for name in item.split(",")]
        arguments: dict[str, Any] = {
            "anomaly": anomaly,
            "normal": normal,
            "scan": scan,
            "reference": hw.read_table(reference, header=header, **dialect) if reference else None,
            "train_size": int(train_size) if train_size.is_integer() else train_size,
            "shuffle": shuffle,
            "n_splits": splits,
            "false_alarm_rate": false_alarm_rate,
            "k": k,
            "n_resamples": resamples,
            "confidence": confidence,
            "random_state": seed,
        }
        found = hw.evaluate(
            table,
            int(label) if label.isdecimal() and label not in names else label,
            chosen or DEFAULT_DETECTORS,
            **arguments | options.parameters(names, settings, direction, target, **roles),
        )
    if json:
        print(dumps(found.to_dict()))
    else:
        print(*map(printable, repr(found).split("\n")), sep="\n")
