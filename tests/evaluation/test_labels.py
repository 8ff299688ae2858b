import polars as pl
import pytest

import hullwatch as hw
from hullwatch.evaluation.labels import Labels


def classes(values, **names):
    labels = Labels.read(pl.Series(values), **names)
    return "".join("-NA"[code] for code in labels.is_normal + 2 * labels.is_anomaly)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 1, 1], "NAA"),
        ([0.0, 1.0, float("nan")], "NA-"),
        ([False, True, None], "NA-"),
        ([0, 3, 7], "NAA"),
        ([1, -1, 1], "NAN"),
        ([-1, 1, -1], "NAN"),
        (["ok", " Fraud", "unkn", "OK", ""], "NA-N-"),
        (["normal", "smurf", "neptune"], "NAA"),
        (["legit", "fraud", "fraud"], "NAA"),
        (["b", "m", "b"], "NAN"),
    ],
)
def test_evident_labels(values, expected):
    assert classes(values) == expected


def test_named_labels():
    assert classes(list("abc"), anomaly="B") == "NAN"
    assert classes(list("abc"), normal=["a", "c"]) == "NAN"
    assert classes(list("abc"), anomaly="a", normal="b") == "AN-"
    assert classes([0.0, 1.0], anomaly=0) == classes([False, True], anomaly=False) == "AN"
    assert classes(["ok", "unknown"], anomaly="unknown") == "NA"


@pytest.mark.parametrize(
    ("values", "names", "cause"),
    [
        ([0, 0], {}, "must mark both"),
        ([None, None], {}, "must mark both"),
        (list("abc"), {}, "cannot tell"),
        (list("ab"), {}, "cannot tell"),
        (range(100), {}, "and 94 more"),
        (list("ab"), {"anomaly": "z"}, "no row has the label 'z'"),
        (list("ab"), {"anomaly": "a", "normal": "a"}, "cannot be both"),
    ],
)
def test_doubtful_labels_are_refused(values, names, cause):
    with pytest.raises(hw.InputError, match=cause):
        classes(values, **names)
