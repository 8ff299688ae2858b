"""Isolation trees, laid out so that one split is applied to many rows at once.

Every row starts in cell 0 of a tree. Split s moves the rows of cell `parents[s]` that lie beyond
its cut into a new cell, s + 1. That is a compare and a select with no branch, which vectorises,
and is several times faster than walking each row down the tree.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from hullwatch.numerics.jit import jit
from hullwatch.numerics.threads import map_rows

_BLOCK = 512


@dataclass(frozen=True, eq=False)
class Forest:
    origin: np.ndarray  # (d,) subtracted before rows are rounded to float32
    parents: np.ndarray  # (trees, splits) int32; -1 after a tree's last split
    features: np.ndarray  # (trees, splits, width) int32
    normals: np.ndarray  # (trees, splits, width) float32
    cuts: np.ndarray  # (trees, splits) float32
    lengths: np.ndarray  # (trees, splits + 1) float32: each cell's path length over the usual

    def __post_init__(self) -> None:
        trees, splits, width = self.features.shape
        if not (
            self.parents.shape == self.cuts.shape == (trees, splits)
            and self.normals.shape == self.features.shape
            and self.lengths.shape == (trees, splits + 1)
            and self.features.dtype == np.int32
            and min(trees, width) > 0
            and 0 <= self.features.min() <= self.features.max() < len(self.origin)
        ):
            raise ValueError("the forest's arrays do not fit together")

    @classmethod
    def grow(
        cls, X: np.ndarray, trees: int, size: int, width: int, rng: np.random.Generator
    ) -> "Forest":
        """Grow a tree on each of `trees` samples, with cuts that mix `width` features."""
        X, size = np.ascontiguousarray(X), min(size, len(X))
        samples = [rng.choice(len(X), size, replace=False) for _ in range(trees)]
        depth = max(1, math.ceil(math.log2(size)))
        splits = 2**depth - 1
        origin = np.median(X[samples[0]], axis=0)
        parents = np.full((trees, splits), -1, np.int32)
        features = np.zeros((trees, splits, width), np.int32)
        normals = np.ones((trees, splits, width), np.float32)
        if width > 1:
            normals[:] = rng.standard_normal(normals.shape)
        cuts = np.zeros((trees, splits), np.float32)
        depths, sizes = np.zeros((2, trees, splits + 1), np.int64)
        for t, rows in enumerate(samples):
            tree = parents[t], features[t], normals[t], cuts[t], depths[t], sizes[t]
            _grow_tree(X, origin, rows, depth, rng, *tree)
        lengths = (depths + usual_path_length(sizes)) / usual_path_length(np.array(max(size, 2)))
        return cls(origin, parents, features, normals, cuts, lengths.astype(np.float32))

    def path_length(self, X: np.ndarray) -> np.ndarray:
        """Each row's mean path length; a usual row gets about 1."""
        arrays = self.parents, self.features, self.normals, self.cuts, self.lengths
        if X.shape[1:] != self.origin.shape:
            raise ValueError("rows must have as many columns as the forest")
        return map_rows(lambda rows: _path_length(rows, self.origin, *arrays), X)


def usual_path_length(sizes: np.ndarray) -> np.ndarray:
    """The mean depth at which random cuts isolate one of `size` points."""
    sizes = np.maximum(sizes, 1)
    return 2 * (digamma(sizes + 1) + np.euler_gamma - 1)


@jit
def _rounded(value: float, origin: float) -> np.float32:
    return np.float32(min(max(value - origin, -1e30), 1e30))


@jit
def _grow_tree(
    X: np.ndarray,
    origin: np.ndarray,
    rows: np.ndarray,
    depth: int,
    rng: np.random.Generator,
    parents: np.ndarray,
    features: np.ndarray,
    normals: np.ndarray,
    cuts: np.ndarray,
    depths: np.ndarray,
    sizes: np.ndarray,
) -> None:
    n, d = len(rows), X.shape[1]
    untried = np.arange(d)
    starts = np.zeros(len(sizes), np.int64)
    sizes[0], cell, split = n, 0, 0
    while cell <= split:
        start, stop = starts[cell], starts[cell] + sizes[cell]
        chosen, cut = 0, 0.0
        # Draw features without replacement, passing over those that are constant in the cell.
        for tried in range(d if depths[cell] < depth and sizes[cell] > 1 else 0):
            other = tried + int(rng.random() * (d - tried))
            untried[tried], untried[other] = untried[other], untried[tried]
            j, low, high = untried[tried], np.inf, -np.inf
            for i in range(start, stop):
                value = _rounded(X[rows[i], j], origin[j])
                low, high = min(low, float(value)), max(high, float(value))
            if low < high:
                features[split, chosen] = j
                cut += normals[split, chosen] * (low + rng.random() * (high - low))
                chosen += 1
                if chosen == features.shape[1]:
                    break
        if chosen == 0:
            cell += 1
            continue
        for k in range(chosen, features.shape[1]):
            normals[split, k] = 0
        parents[split], cuts[split], middle = cell, cut, start
        for i in range(start, stop):
            height = np.float32(0)
            for k in range(chosen):
                j = features[split, k]
                height += normals[split, k] * _rounded(X[rows[i], j], origin[j])
            rows[i], rows[middle] = rows[middle], rows[i]
            middle += height <= cuts[split]
        split += 1
        depths[cell] = depths[split] = depths[cell] + 1
        starts[split], sizes[split], sizes[cell] = middle, stop - middle, middle - start


@jit
def _path_length(
    X: np.ndarray,
    origin: np.ndarray,
    parents: np.ndarray,
    features: np.ndarray,
    normals: np.ndarray,
    cuts: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    n, d = X.shape
    trees, splits, width = features.shape
    totals = np.zeros(n)
    heights = np.empty((d + 4, _BLOCK), np.float32)  # the features, then oblique projections
    cells, line = np.empty(_BLOCK, np.int32), np.empty(4, np.int64)
    for start in range(0, n, _BLOCK):
        size = min(_BLOCK, n - start)
        for first in range(0, size, 32):  # a strip at a time, so that the transposition is cached
            for j in range(d):
                for i in range(first, min(first + 32, size)):
                    heights[j, i] = _rounded(X[start + i, j], origin[j])
        for t in range(trees):
            for i in range(size):
                cells[i] = 0
            # Four splits share one pass over the cells. Repeating the last one changes nothing.
            for a in range(0, splits, 4):
                if parents[t, a] < 0:
                    break
                b, c, e = min(a + 1, splits - 1), min(a + 2, splits - 1), min(a + 3, splits - 1)
                for slot, split in enumerate((a, b, c, e)):
                    line[slot] = features[t, split, 0] if width == 1 else d + slot
                    if width > 1:
                        _project(heights, d + slot, size, features[t, split], normals[t, split])
                ha, hb, hc, he = (
                    heights[line[0]],
                    heights[line[1]],
                    heights[line[2]],
                    heights[line[3]],
                )
                pa, pb, pc, pe = parents[t, a], parents[t, b], parents[t, c], parents[t, e]
                ca, cb, cc, ce = cuts[t, a], cuts[t, b], cuts[t, c], cuts[t, e]
                for i in range(size):
                    cell = _moved(cells[i], pa, ha[i] > ca, a)
                    cell = _moved(cell, pb, hb[i] > cb, b)
                    cell = _moved(cell, pc, hc[i] > cc, c)
                    cells[i] = _moved(cell, pe, he[i] > ce, e)
            block = totals[start:]
            for i in range(size):
                block[i] += lengths[t, np.uint32(cells[i])]
    for i in range(n):
        totals[i] /= trees
    return totals


@jit
def _moved(cell: np.int32, parent: np.int32, beyond: bool, split: int) -> np.int32:
    return np.int32(split + 1) if (cell == parent) & beyond else cell


@jit
def _project(
    heights: np.ndarray, line: int, size: int, features: np.ndarray, normal: np.ndarray
) -> None:
    projection = heights[line]
    for i in range(size):
        projection[i] = 0
    for k in range(len(features)):
        feature, weight = heights[features[k]], normal[k]
        for i in range(size):
            projection[i] += weight * feature[i]
