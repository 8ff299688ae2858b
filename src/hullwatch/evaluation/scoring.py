"""Scorers for scikit-learn's searches, whose own take a detector's scores the wrong way up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hullwatch.core import settings
from hullwatch.evaluation import metrics

_METRICS: dict[str, Callable[..., float]] = {
    "auroc": metrics.auroc,
    "average_precision": metrics.average_precision,
    "precision_at_k": metrics.precision_at_k,
    "partial_error": metrics.partial_error,
    "similarity": metrics.similarity,
}


def scorer(metric: str = "auroc", **options: Any) -> Callable[[Any, Any, Any], float]:
    """A `scoring` argument for labels that are 1 for an anomaly. Greater is always better.

    It serves any estimator or pipeline that follows scikit-learn's signs for outlier detectors.
    `options` go to the metric, and `partial_error` is negated.

    >>> from hullwatch import KNN
    >>> scorer()(KNN().fit([[0], [1], [2]]), [[1], [9]], [0, 1])
    1.0
    """
    return _Scorer(settings.choice("metric", metric, _METRICS), options)


@dataclass(frozen=True)
class _Scorer:
    metric: str
    options: dict[str, Any]

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        flags_only = self.metric == "similarity"
        verdicts = estimator.predict(X) == -1 if flags_only else -estimator.decision_function(X)
        value = _METRICS[self.metric](y, verdicts, **self.options)
        return -value if self.metric == "partial_error" else value
