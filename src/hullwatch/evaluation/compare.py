"""Detectors side by side on labelled rows."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from hullwatch.auto.tasks import make_detector
from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.detectors.ratio.sample_scorer import SampleScorer
from hullwatch.errors import InputError
from hullwatch.evaluation.bootstrap import summarise
from hullwatch.evaluation.label_column import by_name, reference_rows, take_label
from hullwatch.evaluation.labels import Labels
from hullwatch.evaluation.results import Evaluation
from hullwatch.evaluation.trials import Outcome, Trial
from hullwatch.tables.frames import as_rows

Detectors = str | Detector | Sequence[str | Detector] | Mapping[str, str | Detector]

DEFAULT_DETECTORS = ("auto", "KNN", "LOF", "IsolationForest", "Mahalanobis")


def evaluate(
    table: Any,
    label: Any,
    detectors: Detectors = DEFAULT_DETECTORS,
    *,
    anomaly: Any = None,
    normal: Any = None,
    scan: bool = False,
    reference: Any = None,
    train_size: float = 0.5,
    shuffle: bool = True,
    n_splits: int = 1,
    false_alarm_rate: float = 0.01,
    k: int | None = None,
    n_resamples: int = 1000,
    confidence: float = 0.95,
    random_state: Any = 0,
    **parameters: Any,
) -> Evaluation:
    """Fit each detector to some of the normal rows, and judge it on all the other labelled rows.

    Parameters
    ----------
    label : a column of `table`, which no detector sees, or one label a row.
    detectors : names or detectors; a mapping gives each a title.
    anomaly, normal : the labels of each class, where they are not evident.
    scan : give each detector the whole table, anomalies and all, as `scan` does.
    reference : normal rows to fit to instead, so that all of `table` is judged.
    train_size : the share, or the number, of the normal rows to fit to.
    shuffle : draw those at random. False takes the first, which suits rows in time order.
    n_splits : repeat the draw and the fit, so that the intervals cover their luck too.
    false_alarm_rate : the rate at which every detector is asked to flag.
    k : for precision at k; by default the number of anomalies.
    n_resamples, confidence : of the bootstrap intervals.
    parameters : each goes to every detector that has it, such as `ignore=["id"]`.

    >>> X = np.random.default_rng(0).normal(size=(400, 3))
    >>> X[:20] += 6
    >>> evaluate(X, np.arange(400) < 20, ["KNN", "LOF"])["KNN"].auroc
    Estimate(value=1.0, low=1.0, high=1.0)
    """
    settings.share("false_alarm_rate", false_alarm_rate)
    settings.share("confidence", confidence)
    k = None if k is None else settings.count("k", k)
    per_split = math.ceil(
        settings.count("n_resamples", n_resamples) / settings.count("n_splits", n_splits)
    )
    if scan and reference is not None:
        raise InputError("a scan has no reference: give one or the other")
    if n_splits > 1 and (scan or reference is not None or not shuffle):
        raise InputError("several splits need training rows that are drawn at random")

    given = as_rows(table)
    rows, values, label_name = take_label(given, label)
    labels = Labels.read(values, anomaly, normal)
    parameters = by_name(parameters, given, label_name)
    if "target" in parameters and detectors is DEFAULT_DETECTORS:
        detectors = ["MeanShiftRegression", *DEFAULT_DETECTORS]
    models = _make_all(detectors, parameters, false_alarm_rate)
    rng = settings.generator(random_state)

    def trials() -> Iterator[Trial]:
        if scan or reference is not None:
            clean = None if scan else reference_rows(reference, rows, label_name)
            yield Trial.whole(rows, labels, clean)
        else:
            for _ in range(n_splits):
                yield Trial.split(rows, labels, train_size, rng if shuffle else None)

    outcomes, skipped, trial = _run_all(models, trials(), false_alarm_rate)
    # One seed for all, so that a detector's intervals do not depend on its company.
    seed = int(rng.integers(2**32))
    results = {
        name: summarise(each, k, per_split, confidence, np.random.default_rng(seed))
        for name, each in outcomes.items()
    }
    n_anomalies, n_judged = int(trial.is_anomaly.sum()), len(trial.is_anomaly)
    return Evaluation(
        dict(sorted(results.items(), key=lambda item: -item[1].auroc.value)),
        skipped,
        labels.anomaly_values,
        labels.normal_values,
        n_train=0 if trial.train is None else len(trial.train),
        n_anomalies=n_anomalies,
        n_normal=n_judged - n_anomalies,
        n_unlabelled=len(rows) - n_anomalies - int(labels.is_normal.sum()),
        expected_false_alarm_rate=false_alarm_rate,
        k=min(k or n_anomalies, n_judged),
        n_splits=n_splits,
        n_resamples=per_split * n_splits,
        confidence=confidence,
    )


def _make_all(detectors: Detectors, parameters: dict[str, Any], rate: float) -> dict[str, Detector]:
    if not isinstance(detectors, Iterable) or isinstance(detectors, str):
        detectors = [detectors]
    given = list(detectors.values() if isinstance(detectors, Mapping) else detectors)
    if not given or not all(isinstance(each, str | Detector | SampleScorer) for each in given):
        raise InputError("detectors must be one or more hullwatch detectors, or their names")
    models = [make_detector(each, two_samples=True) for each in given]
    titles = list(map(str, detectors)) if isinstance(detectors, Mapping) else _titles(models)
    known = [model.get_params(deep=False) for model in models]
    if unknown := set(parameters).difference(*known):
        raise InputError(f"none of these detectors has a parameter {min(unknown)!r}")
    parameters = parameters | {"false_alarm_rate": rate}
    return {
        title: model.set_params(**{key: parameters[key] for key in parameters if key in own})
        for title, model, own in zip(titles, models, known, strict=True)
    }


def _titles(models: list[Detector]) -> list[str]:
    """Each one's class, with its parameters too where that class comes more than once."""
    counts = Counter(map(type, models))
    return [
        type(model).__name__ if counts[type(model)] == 1 else " ".join(repr(model).split())
        for model in models
    ]


def _run_all(
    models: dict[str, Detector], trials: Iterator[Trial], rate: float
) -> tuple[dict[str, list[Outcome]], dict[str, str], Trial]:
    """The outcomes, the reasons of the detectors that refused, and the last trial."""
    outcomes: dict[str, list[Outcome]] = {name: [] for name in models}
    skipped = {}
    for trial in trials:
        for name in list(outcomes):
            if not outcomes[name]:
                trial.warm_up(models[name])
            try:
                outcomes[name].append(trial.run(models[name], rate))
            except InputError as refusal:
                skipped[name] = str(refusal)
                del outcomes[name]
                if not outcomes:
                    raise
    return outcomes, skipped, trial
