import json

import numpy as np
import polars as pl
import pytest

import hullwatch as hw


@pytest.fixture(autouse=True)
def files(tmp_path, pumps):
    faulty = np.arange(400) % 20 == 0
    table = pumps(400).with_columns(
        pl.col("vibration") + 2 * faulty, fault=pl.Series(np.where(faulty, "fraud", "ok"))
    )
    table.write_csv(tmp_path / "labelled.csv")
    pumps(150, seed=1).write_csv(tmp_path / "healthy.csv")


def test_the_default_comparison_fits_80_columns(hullwatch):
    status, out, err = hullwatch("evaluate", "labelled.csv", "--label", "fault")
    assert (status, err) == (0, "")
    assert out.startswith("Fitted to 190 normal rows, and judged on 20 anomalies (fraud)")
    assert out.count("AutoDetector") == out.count("Mahalanobis") == 2
    assert max(map(len, out.splitlines())) <= 80


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--set n_neighbors=3 --ignore site,3", {"n_neighbors": 3, "ignore": ["site", "load"]}),
        (
            "--train-size 50 --splits 2 --seed 4",
            {"train_size": 50, "n_splits": 2, "random_state": 4},
        ),
        ("--train-size 0.3 --in-order --k 5", {"train_size": 0.3, "shuffle": False, "k": 5}),
        ("--scan --false-alarm-rate 0.1", {"scan": True, "false_alarm_rate": 0.1}),
        (
            "--reference healthy.csv --confidence 0.5",
            {"reference": "healthy.csv", "confidence": 0.5},
        ),
        ("--anomaly ok --normal fraud", {"anomaly": "ok"}),
    ],
)
def test_json_is_the_same_as_python(hullwatch, flags, options):
    command = (
        f"evaluate labelled.csv --label fault --detector knn,lof --resamples 20 --json {flags}"
    )
    printed = json.loads(hullwatch(*command.split())[1])
    expected = hw.evaluate(
        "labelled.csv", "fault", ["knn", "lof"], n_resamples=20, **options
    ).to_dict()
    for result in printed["results"] + expected["results"]:
        del result["seconds"]
    assert printed == expected


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("", "--label"),
        ("--label falt", "did you mean 'fault'"),
        ("--label site", "name them with --anomaly"),
        ("--label fault --detector nope", "no detector named"),
        ("--label fault --train-size 0", "train_size must be"),
        ("--label fault --train-size nan", "train_size must be"),
    ],
)
def test_a_mistake_gets_one_line(hullwatch, flags, cause):
    status, out, err = hullwatch("evaluate", "labelled.csv", *flags.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
