"""NAPE rejects the hollow of a ring, which lies inside every convex hull of it and so fools APE.

The data are simulated: the orbit of a shaft, as two probes at right angles see it. A shaft that
stops whirling sits in the hollow.
"""

import numpy as np

import hullwatch as hw


def positions(n: int, nearest: float, farthest: float, rng: np.random.Generator) -> np.ndarray:
    angle, distance = rng.uniform(0, 2 * np.pi, n), rng.uniform(nearest, farthest, n)
    return np.column_stack([distance * np.cos(angle), distance * np.sin(angle)])


def flagged_shares(seed: int = 0) -> dict[str, dict[str, float]]:
    """For each detector, the share of fresh rows that it flags in each region."""
    rng = np.random.default_rng(seed)
    train = positions(2000, 0.9, 1.1, rng)
    regions = {
        "ring": positions(2000, 0.9, 1.1, rng),
        "hollow": positions(2000, 0.0, 0.7, rng),
        "outside": positions(2000, 1.3, 2.0, rng),
    }
    return {
        type(model).__name__: {name: model.is_anomaly(X).mean() for name, X in regions.items()}
        for model in (hw.APE().fit(train), hw.NAPE().fit(train))
    }


if __name__ == "__main__":
    print("Share of rows flagged, at a false-alarm rate of 1%")
    for detector, shares in flagged_shares().items():
        print(
            f"{detector:5}", *(f"{name} {share:6.1%}" for name, share in shares.items()), sep="  "
        )
