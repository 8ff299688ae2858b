from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from hullwatch.core import settings
from hullwatch.core.detector import Detector
from hullwatch.errors import InputError

RULES = ("any", "majority")


@dataclass(frozen=True, eq=False)
class Vote:
    """Fitted models that each read a row in their own units and judge it by their own threshold.

    Parameters
    ----------
    models : the voters.
    rule : a row is normal if "any" model accepts it, or if a "majority" does; a tie accepts.
    """

    models: Sequence[Detector]
    rule: str = "any"

    def __post_init__(self) -> None:
        settings.choice("rule", self.rule, RULES)
        if not self.models:
            raise InputError("a vote needs at least one model")
        for model in self.models:
            check_is_fitted(model)

    def anomaly_score(self, X: Any) -> np.ndarray:
        """By how much the deciding model's score exceeds its threshold: positive for anomalies."""
        return self._deciding([-model.decision_function(X) for model in self.models])

    def p_value(self, X: Any) -> np.ndarray:
        """The p-value at which the vote turns. Under "any" it is valid for a row of any shard."""
        return -self._deciding([-model.p_value(X) for model in self.models])

    def is_anomaly(self, X: Any) -> np.ndarray:
        return self.anomaly_score(X) > 0

    def predict(self, X: Any) -> np.ndarray:
        """-1 for an anomaly and +1 for a normal row."""
        return np.where(self.is_anomaly(X), -1, 1)

    def _deciding(self, doubts: list[np.ndarray]) -> np.ndarray:
        """From the least doubtful model up, the last whose consent a row needs."""
        return np.sort(doubts, axis=0)[0 if self.rule == "any" else (len(doubts) - 1) // 2]
