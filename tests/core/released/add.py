"""Save a small model of each detector that has none in this format, with what it must score.

Run it when a detector or a format is added. Files that exist are never rewritten.
"""

import json
from pathlib import Path

import numpy as np
import polars as pl

from hullwatch.core.model_file import FORMAT
from hullwatch.core.registry import DETECTORS

HERE = Path(__file__).parent
SMALL = {"n_estimators": 5, "n_projections": 5, "n_centres": 10, "max_samples": 40}


def table(n, seed):
    rng = np.random.default_rng(seed)
    load, mode = rng.uniform(20, 80, n).round(), rng.choice(["eco", "boost"], n)
    current = (0.3 * load + rng.normal(0, 0.3, n)).round(1)
    return pl.DataFrame({"load": load, "current": current, "mode": mode})


def main():
    rows, record = table(6, seed=1), HERE / "expected.json"
    rows[5, "current"] = 90.0
    rows.write_csv(HERE / "rows.csv")
    train = table(120, seed=0)
    train[3, "load"] = None
    expected = json.loads(record.read_text()) if record.exists() else {}
    models = {entry.name: entry.load()() for entry in DETECTORS if entry.scores_new_rows}
    variant = {"contaminated": True, "direction": {"current": "high"}}
    models["AutoDetector-contaminated"] = DETECTORS[0].load()(**variant)
    for name, model in models.items():
        if (stem := f"{name}-{FORMAT}") not in expected:
            model.set_params(**{key: SMALL[key] for key in SMALL.keys() & model.get_params()})
            model.fit(train).save(HERE / f"{stem}.hw")
            scores = model.anomaly_score(rows).tolist()
            expected[stem] = {"threshold": model.threshold_, "scores": scores}
    record.write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
