import numpy as np
import pytest

from hullwatch.numerics.forest import Forest, usual_path_length


def walk(forest, row):
    """The mean path length of one row, a split at a time."""
    row, lengths = (row - forest.origin).astype(np.float32), []
    for t, parents in enumerate(forest.parents):
        cell = 0
        for s, parent in enumerate(parents):
            if (
                parent == cell
                and forest.normals[t, s] @ row[forest.features[t, s]] > forest.cuts[t, s]
            ):
                cell = s + 1
        lengths.append(forest.lengths[t, cell])
    return np.mean(lengths)


@pytest.mark.parametrize("width", [1, 3])
def test_path_lengths_match_a_plain_walk(rng, width):
    X = rng.normal(size=(700, 3))
    forest = Forest.grow(X, 10, 64, width, rng)
    expected = [walk(forest, row) for row in X[::25]]
    np.testing.assert_allclose(forest.path_length(X)[::25], expected, rtol=1e-5)


def test_usual_path_length_is_that_of_a_search_tree():
    np.testing.assert_allclose(
        usual_path_length(np.array([0, 1, 2, 3])), [0, 0, 1, 5 / 3], atol=1e-12
    )
