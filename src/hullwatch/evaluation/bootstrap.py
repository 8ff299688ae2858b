"""Every metric of a detector's outcomes, with a percentile bootstrap interval."""

import numpy as np

from hullwatch.evaluation.metrics import Alarms
from hullwatch.evaluation.ranking import PARTIAL_RANGE, Ranking
from hullwatch.evaluation.results import Estimate, Result
from hullwatch.evaluation.trials import Outcome


def summarise(
    outcomes: list[Outcome],
    k: int | None,
    n_resamples: int,
    confidence: float,
    rng: np.random.Generator,
) -> Result:
    """Means over the outcomes, and quantiles over `n_resamples` resamples of each of them."""
    observed = [_measure(ranking, alarms, k) for ranking, alarms, _ in outcomes]
    resampled = [
        _measure(ranking.resample(rng), alarms.resample(rng), k)
        for ranking, alarms, _ in outcomes
        for _ in range(n_resamples)
    ]
    ends = (1 - confidence) / 2, (1 + confidence) / 2
    estimates = {
        metric: Estimate(
            float(np.mean([each[metric] for each in observed])),
            *np.quantile([each[metric] for each in resampled], ends).tolist(),
        )
        for metric in observed[0]
    }
    return Result(**estimates, seconds=float(np.mean([each.seconds for each in outcomes])))


def _measure(ranking: Ranking, alarms: Alarms, k: int | None) -> dict[str, float]:
    return {
        "auroc": ranking.auroc(),
        "average_precision": ranking.average_precision(),
        "precision_at_k": ranking.precision_at(k),
        "partial_error": ranking.partial_error(*PARTIAL_RANGE),
        "recall": alarms.recall(),
        "false_alarm_rate": alarms.false_alarm_rate(),
        "similarity": alarms.similarity(),
    }
