import pickle

import numpy as np
import pytest
from sklearn import metrics as oracle
from sklearn.ensemble import IsolationForest
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hullwatch as hw
from hullwatch.evaluation import metrics
from hullwatch.evaluation.ranking import Ranking


@pytest.fixture(params=[(seed, digits) for seed in range(3) for digits in (0, 1, 9)])
def scored(request):
    """Labels and scores, with many ties, some or none."""
    seed, digits = request.param
    rng = np.random.default_rng(seed)
    y = rng.random(300) < 0.15
    return y, (rng.normal(size=300) + y).round(digits)


def test_auroc_and_average_precision_are_scikit_learns(scored):
    assert metrics.auroc(*scored) == pytest.approx(oracle.roc_auc_score(*scored))
    assert metrics.average_precision(*scored) == pytest.approx(
        oracle.average_precision_score(*scored)
    )


def test_partial_error_is_the_range_less_the_partial_area(scored):
    def area(up_to):  # scikit-learn's, with McClish's correction undone
        least = up_to**2 / 2
        return least + (2 * oracle.roc_auc_score(*scored, max_fpr=up_to) - 1) * (up_to - least)

    assert metrics.partial_error(*scored) == pytest.approx(0.45 - area(0.5) + area(0.05))


@pytest.mark.parametrize("k", [None, 1, 20, 1000])
def test_precision_at_k_shares_out_ties(scored, k):
    y, scores = scored
    cut = min(k or y.sum(), len(y))
    bar = np.sort(scores)[-cut]
    found = y[scores > bar].sum() + y[scores == bar].mean() * (cut - (scores > bar).sum())
    assert metrics.precision_at_k(y, scores, k) == pytest.approx(found / cut)


def test_the_measures_of_flags():
    y = np.arange(100) < 10
    flags = (np.arange(100) >= 2) & (np.arange(100) < 18)  # accuracy 0.9, recall 0.8
    assert metrics.similarity(y, flags) == pytest.approx(0.841886)
    assert metrics.recall(y, flags) == 0.8
    assert metrics.false_alarm_rate(y, flags) == 8 / 90


def test_resampling_counts_is_like_resampling_rows(rng):
    y = np.arange(400) < 40
    scores = rng.normal(size=400) + 1.5 * y
    ranking = Ranking.of(y, scores)
    ours = [ranking.resample(rng).average_precision() for _ in range(1500)]
    draws = (np.append(rng.integers(40, size=40), rng.integers(40, 400, 360)) for _ in ours)
    plain = [metrics.average_precision(y, scores[rows]) for rows in draws]
    levels = [0.1, 0.5, 0.9]
    assert np.quantile(ours, levels) == pytest.approx(np.quantile(plain, levels), abs=0.012)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: metrics.auroc([0, 0], [1, 2]), "both anomalies"),
        (lambda: metrics.auroc([1, -1], [1, 2]), "1 or True for an anomaly"),
        (lambda: metrics.auroc(["ok", "bad"], [1, 2]), "1 or True for an anomaly"),
        (lambda: metrics.auroc([0, 1], [1, np.nan]), "no NaN"),
        (lambda: metrics.auroc([0, 1], [1, 2, 3]), "one for each label"),
        (lambda: metrics.similarity([0, 1], [1, -1]), "flags must be"),
        (lambda: metrics.recall([0, 1], [1]), "but 1 flags"),
        (lambda: metrics.partial_error([0, 1], [1, 2], 0.5, 0.1), "low < high"),
        (lambda: metrics.precision_at_k([0, 1], [1, 2], 0), "k must be"),
        (lambda: hw.scorer("f1"), "metric must be one of"),
    ],
)
def test_bad_input_is_refused(call, cause):
    with pytest.raises(hw.InputError, match=cause):
        call()


@pytest.mark.parametrize(
    "metric", ["auroc", "average_precision", "precision_at_k", "partial_error", "similarity"]
)
def test_a_search_picks_the_better_detector(rng, metric):
    X, y = rng.normal(size=(400, 2)), np.arange(400) < 12
    X[y, 1] += 6
    grid = {"only": [[0], [1]]}
    model, scoring = hw.CenterDistance(false_alarm_rate=0.05), hw.scorer(metric)
    search = GridSearchCV(model, grid, scoring=scoring, cv=StratifiedKFold(2)).fit(X, y)
    assert pickle.loads(pickle.dumps(search)).best_params_ == {"only": [1]}


def test_the_scorer_serves_scikit_learns_own_detectors(rng):
    X = rng.normal(size=(200, 2))
    pipeline = make_pipeline(StandardScaler(), IsolationForest(n_estimators=20, random_state=0))
    assert hw.scorer("precision_at_k", k=1)(pipeline.fit(X), [[0, 0], [9, 9]], [0, 1]) == 1
