import itertools

import numpy as np
import pytest

import hullwatch as hw


def naive(train, row, size):
    subsets = map(list, itertools.combinations(range(train.shape[1]), size))
    return np.mean([1 - (train[:, s] == row[s]).all(axis=1).mean() for s in subsets])


@pytest.mark.parametrize("size", [1, 2, 4])
def test_scores_count_the_equivalence_classes(rng, size):
    train, new = rng.choice(list("abc"), p=[0.6, 0.3, 0.1], size=(2, 200, 4))
    model = hw.RoughSet(subset_size=size).fit(train)
    np.testing.assert_allclose(model.anomaly_score(new), [naive(train, row, size) for row in new])
    left_out = [naive(np.delete(train, i, axis=0), train[i], size) for i in range(200)]
    np.testing.assert_allclose(model.training_scores_, left_out)


def test_drawn_subsets_use_every_column_alike(rng):
    subsets = hw.RoughSet(n_subsets=30).fit(rng.normal(size=(100, 20))).subsets_
    assert np.bincount(subsets.ravel()).tolist() == [3] * 20
    assert (subsets[:, 0] != subsets[:, 1]).all()


@pytest.mark.parametrize("name", ["bins", "subset_size", "n_subsets"])
def test_bad_counts_are_refused(rng, name):
    with pytest.raises(hw.InputError, match=name):
        hw.RoughSet(**{name: 0}).fit(rng.normal(size=(50, 2)))
