"""Other libraries' detectors, at their default settings, on standardised input."""

from importlib import import_module

import numpy as np
from sklearn.preprocessing import StandardScaler

RANKERS = ("KCM", "KNN", "LOF", "IForest", "GMM", "ECOD")


def rank(name: str, train: np.ndarray | None, test: np.ndarray) -> np.ndarray:
    """Scores of `test`, higher for anomalies. Without `train`, the peer is fitted on `test`."""
    scaler = StandardScaler().fit(test if train is None else train)
    if name == "KCM":
        from karkcm import KCM

        return -KCM().fit(scaler.transform(train)).score_samples(scaler.transform(test))
    model = getattr(import_module(f"pyod.models.{name.lower()}"), name)()
    if hasattr(model, "random_state"):
        model.random_state = 0
    if train is None:
        return model.fit(scaler.transform(test)).decision_scores_
    return model.fit(scaler.transform(train)).decision_function(scaler.transform(test))
