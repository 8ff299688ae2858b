"""The two ways to look through a table: against itself, or against a fitted model."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from hullwatch.auto.findings import Findings
from hullwatch.core import registry, settings
from hullwatch.core.calibration import benjamini_hochberg
from hullwatch.core.detector import Detector
from hullwatch.errors import InputError
from hullwatch.tables.frames import Rows, as_rows

_FDR = 0.05


def scan(
    table: Any,
    detector: str | Detector = "auto",
    *,
    reference: Any = None,
    fdr: float | None = None,
    false_alarm_rate: float | None = None,
    **parameters: Any,
) -> Findings:
    """Rank the rows of a table or file that may hold anomalies, and flag those that stand out.

    Rows are flagged at a false discovery rate, 0.05 unless given, or at a false-alarm rate.
    With a `reference` of normal rows they are judged against it, and not against each other.
    `parameters` go to the detector: `ignore=["label"]`, `target="price"` and so on.

    >>> rows = np.random.default_rng(0).normal(size=(1000, 3))
    >>> scan(rows)
    Nothing found in 1,000 rows, at a false discovery rate of 5%.
    >>> rows[7, 1] = 12
    >>> scan(rows).top()["row"].to_list()
    [7]
    """
    settings.one_rate(false_alarm_rate, fdr)
    flat = isinstance(table, np.ndarray | list) and len(table) and np.isscalar(table[0])
    one_column = flat and not isinstance(table[0], np.void)
    rows = as_rows(np.asarray(table)[:, None] if one_column else table)
    if reference is None:
        model = make_detector(detector, **{"contaminated": True, **parameters})
        scores, p_values = model.fit_scores(rows)
        explain = partial(model.explain, training=True)
    else:
        model = make_detector(detector, two_samples=True, **parameters)
        scores, p_values = model.compare(reference, _not_empty(rows))
        explain = partial(model.explain)
    rule = _rule(false_alarm_rate, fdr or _FDR)
    if false_alarm_rate is not None:
        anomalies = p_values < false_alarm_rate
    elif fdr is None and (fixed := getattr(model, "fixed_rule", None)):
        anomalies, rule = scores > fixed[0], fixed[1]
    else:
        anomalies = benjamini_hochberg(p_values, fdr or _FDR)
    return Findings(scores, p_values, anomalies, rule, model.schema_, rows, explain)


def score(
    model: Detector, table: Any, *, false_alarm_rate: float | None = None, fdr: float | None = None
) -> Findings:
    """Judge a table or file by a fitted model, at its own false-alarm rate unless one is given."""
    rows = _not_empty(as_rows(table))
    scores = model.anomaly_score(rows)
    anomalies = model.flag(scores, false_alarm_rate=false_alarm_rate, fdr=fdr)
    p_values = model.calibration_.p_value(scores)
    rule = _rule(false_alarm_rate or (None if fdr else model.false_alarm_rate), fdr)
    if model.fixed_rule and not (false_alarm_rate or fdr):
        rule = model.fixed_rule[1]
    return Findings(scores, p_values, anomalies, rule, model.schema_, rows, model.explain)


def make_detector(
    detector: str | Detector, *, two_samples: bool = False, **parameters: Any
) -> Detector:
    """An unfitted detector, from a name in the catalogue or as a copy of one given.

    "auto" with a `target` column means MeanShiftRegression. Only with `two_samples` may it be a
    method that cannot do without a second sample.
    """
    if detector == "auto" and "target" in parameters:
        detector = "MeanShiftRegression"
    model = registry.find(detector).load()() if isinstance(detector, str) else clone(detector)
    if not (two_samples or isinstance(model, Detector)):
        raise InputError(f"{type(model).__name__} only compares two samples: scan with a reference")
    known = model.get_params(deep=False)
    if unknown := parameters.keys() - known.keys():
        raise InputError(
            f"{type(model).__name__} has no parameter {min(unknown)!r}; it has {', '.join(known)}"
        )
    return model.set_params(**parameters)


def _not_empty(rows: Rows) -> Rows:
    if not len(rows):
        raise InputError(f"{rows.source} has no rows")
    return rows


def _rule(false_alarm_rate: float | None, fdr: float | None) -> str:
    if false_alarm_rate is not None:
        return f"a false-alarm rate of {100 * false_alarm_rate:g}%"
    return f"a false discovery rate of {100 * (fdr or 0):g}%"
