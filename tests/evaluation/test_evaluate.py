import json
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl
import pytest
from scipy.stats import norm
from sklearn.metrics import average_precision_score, roc_auc_score

import hullwatch as hw
from hullwatch.core.registry import DETECTORS


def labelled(n=600, seed=0, shift=3.0):
    X, y = np.random.default_rng(seed).normal(size=(n, 3)), np.arange(n) % 10 == 9
    X[y, 0] -= shift
    columns = {"a": X[:, 0], "fault": np.where(y, "fraud", "ok"), "b": X[:, 1], "c": X[:, 2]}
    return pl.DataFrame(columns), X, y


def evaluate(*arguments, **options):
    return hw.evaluate(*arguments, **{"n_resamples": 20} | options)


@dataclass(eq=False, repr=False)
class Spy(hw.CenterDistance):
    seen: ClassVar[list] = []

    def _fit(self, X, rng):
        self.seen.append(
            [column.name for column in self.schema_.columns if column.role != "ignored"]
        )
        super()._fit(X, rng)


def test_the_figures_are_those_of_fitting_by_hand():
    table, X, y = labelled()
    train = np.flatnonzero(~y)[:200]
    model = hw.KNN(false_alarm_rate=0.05).fit(X[train])
    test, truth = np.delete(X, train, axis=0), np.delete(y, train)
    scores, flags = model.anomaly_score(test), model.is_anomaly(test)
    found = evaluate(table, "fault", "knn", train_size=200, shuffle=False, false_alarm_rate=0.05)
    assert (found.n_train, found.n_anomalies, found.n_normal, found.k) == (200, 60, 340, 60)
    assert found.expected_false_alarm_rate == 0.05
    result = found["KNN"]
    assert result.auroc.value == pytest.approx(roc_auc_score(truth, scores))
    assert result.average_precision.value == pytest.approx(average_precision_score(truth, scores))
    assert result.precision_at_k.value == pytest.approx(truth[np.argsort(-scores)[:60]].mean())
    assert result.false_alarm_rate.value == flags[~truth].mean()
    assert result.recall.value == flags[truth].mean()
    assert result.seconds > 0


@pytest.mark.parametrize("protocol", [{}, {"scan": True}, {"reference": labelled(200)[0]}])
def test_no_detector_sees_the_label(protocol):
    Spy.seen.clear()
    evaluate(labelled()[0], "FAULT", Spy(), ignore=[2, "fault"], **protocol)
    assert set(map(tuple, Spy.seen)) == {("a", "c")}


def test_a_target_is_numbered_with_the_label_in_place():
    named, numbered = (
        evaluate(labelled()[0], "fault", "MeanShiftRegression", target=target)
        for target in ("b", 2)
    )
    assert named["MeanShiftRegression"].auroc == numbered["MeanShiftRegression"].auroc


def test_every_way_to_give_labels_agrees():
    table, X, y = labelled()
    expected = evaluate(table, "fault", "knn")["KNN"].auroc
    frame = table.to_pandas()
    ways = [(X, y), (X, y.tolist()), (np.column_stack([y, X]), 0), (frame, "fault")]
    for rows, label in [*ways, (frame.drop(columns="fault"), frame["fault"])]:
        assert evaluate(rows, label, "knn")["KNN"].auroc == expected


def test_an_unnamed_reference_needs_no_label_column():
    (_, X, y), clean = labelled(), labelled(200, seed=1, shift=0)[1]
    found = evaluate(np.column_stack([y, X]), 0, "knn", reference=clean, ignore=[2])
    scores = hw.KNN(ignore=[1]).fit(clean).anomaly_score(X)
    assert found["KNN"].auroc.value == pytest.approx(roc_auc_score(y, scores))


def test_a_scan_sees_unlabelled_rows_but_is_not_judged_by_them():
    _, X, y = labelled()
    found = evaluate(X, np.where(np.arange(600) < 400, y, np.nan), "knn", scan=True)
    assert (found.n_train, found.n_anomalies, found.n_unlabelled) == (0, 40, 200)
    expected = roc_auc_score(y[:400], hw.scan(X, "knn").scores[:400])
    assert found["KNN"].auroc.value == pytest.approx(expected)


def test_intervals_cover_the_true_auroc_about_as_often_as_they_say():
    truth, model = norm.cdf(1 / np.sqrt(2)), hw.Divergence([1, 0, 0])
    covered = 0
    for seed in range(60):
        _, X, y = labelled(seed=seed, shift=1)
        found = hw.evaluate(X, y, model, n_resamples=100, confidence=0.8, random_state=seed)
        covered += found["Divergence"].auroc.low <= truth <= found["Divergence"].auroc.high
    assert 39 <= covered <= 55


def test_several_splits_add_the_luck_of_the_training_rows():
    def width(n_splits):
        options = {"train_size": 20, "false_alarm_rate": 0.15, "n_resamples": 200}
        found = evaluate(labelled(3000)[0], "fault", "centerdistance", n_splits=n_splits, **options)
        return np.ptp(found["CenterDistance"].false_alarm_rate)

    assert width(20) > 3 * width(1)


def test_a_detectors_figures_do_not_depend_on_its_company():
    alone, together = (evaluate(labelled()[0], "fault", names) for names in ("knn", ["lof", "knn"]))
    assert alone["KNN"].average_precision == together["KNN"].average_precision


def test_parameters_go_to_the_detectors_that_have_them():
    table = labelled()[0]
    shared = evaluate(table, "fault", ["knn", "pca"], n_neighbors=1)
    twins = evaluate(table, "fault", [hw.KNN(1), hw.KNN(9)])
    assert shared["KNN"].auroc == twins["KNN(n_neighbors=1)"].auroc
    assert shared["KNN"].auroc != twins["KNN(n_neighbors=9)"].auroc


def test_a_two_sample_method_gets_the_test_rows():
    found = evaluate(
        labelled(2000)[0], "fault", {"plain": hw.KNN(3, "mean"), "adapted": hw.AdaptiveDivergence()}
    )
    assert list(found.results) == ["adapted", "plain"]
    assert found["adapted"].auroc.value > found["plain"].auroc.value + 0.02


@pytest.mark.parametrize(
    "entry", [e for e in DETECTORS if not e.scores_new_rows], ids=lambda e: e.name
)
def test_methods_that_score_only_their_own_sample_take_part(entry):
    assert evaluate(labelled(300, shift=5)[0], "fault", entry.name)[entry.name].auroc.value > 0.8


def test_a_refusal_skips_only_that_detector():
    found = evaluate(labelled()[0], "fault", ["knn", hw.DBSCAN(eps=1e-9)])
    assert list(found.results) == ["KNN"]
    assert "DBSCAN was skipped: eps must be" in repr(found)


def test_text_frame_and_json_tell_the_same():
    found = evaluate(labelled()[0], "fault", {"a very long title " * 6: "knn", "LOF": "lof"})
    value, low, high = found["LOF"].auroc
    assert max(map(len, repr(found).splitlines())) <= 80
    assert f"{low:.3f}-{high:.3f}" in repr(found)
    line = found.to_frame().filter(detector="LOF").select("auroc", "auroc_low", "auroc_high")
    assert line.row(0) == (value, low, high)
    results = {
        each["detector"]: each for each in json.loads(json.dumps(found.to_dict()))["results"]
    }
    assert results["LOF"]["auroc"] == {"value": value, "low": low, "high": high}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"label": "faults"}, "did you mean 'fault'"),
        ({"label": [0, 1]}, "one value for each of 600"),
        ({"detectors": []}, "one or more"),
        ({"detectors": ["knn", "nope"]}, "no detector named"),
        ({"only": ["fault"]}, "is the label"),
        ({"colour": 1}, "has a parameter 'colour'"),
        ({"n_neighbors": 0}, "n_neighbors must be"),
        ({"train_size": 540}, "cannot train on 540 of 540"),
        ({"train_size": 1.5}, "between 0 and 1"),
        ({"scan": True, "n_splits": 2}, "drawn at random"),
        ({"scan": True, "reference": [[1]]}, "one or the other"),
        ({"confidence": 95}, "confidence must be"),
        ({"k": 0}, "k must be"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(hw.InputError, match=cause):
        evaluate(labelled()[0], **{"label": "fault", "detectors": "knn"} | options)
