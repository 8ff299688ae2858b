"""Fit plus score, calibration included, beside each peer. Name cases to run only those."""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
import sklearn.ensemble
import sklearn.mixture
import sklearn.neighbors
import sklearnex.neighbors
from coniferest.isoforest import IsolationForest as Coniferest

import hullwatch as hw

Job = Callable[[np.ndarray, np.ndarray], object]


def clusters(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    """Training rows and as many new ones, from eight overlapping, correlated Gaussians."""
    rng = np.random.default_rng(0)
    shapes = rng.normal(size=(8, d, d)) * np.geomspace(1, 0.1, d)[:, None]
    X = np.vstack([rng.normal(size=d) + rng.normal(size=(n // 4, d)) @ shape for shape in shapes])
    X = rng.permutation((X - X.mean(axis=0)) / X.std(axis=0))
    return X[:n], X[n:]


def noise(n: int, d: int) -> tuple[np.ndarray, np.ndarray]:
    """One round Gaussian: the worst case for any tree."""
    return tuple(np.random.default_rng(0).normal(size=(2, n, d)))


def scorer(model: object) -> Job:
    return lambda train, new: model.fit(train).score_samples(new)


def searcher(model: object) -> Job:
    """A neighbour detector needs the training rows' own distances too, to set a threshold."""
    return lambda train, new: (model.fit(train).kneighbors(), model.kneighbors(new))


def flat_search(k: int, train: np.ndarray, new: np.ndarray) -> object:
    index = faiss.IndexFlatL2(train.shape[1])
    index.add(train)
    return index.search(train, k + 1), index.search(new, k)


def neighbour_peers(k: int, lof: bool) -> dict[str, Job]:
    def job(library: object, **options: str) -> Job:
        if lof:
            return scorer(library.LocalOutlierFactor(k, novelty=True, n_jobs=-1, **options))
        return searcher(library.NearestNeighbors(n_neighbors=k, n_jobs=-1, **options))

    return {
        "scikit-learn": job(sklearn.neighbors),
        "intelex": job(sklearnex.neighbors),
        "faiss": partial(flat_search, k),
    }


def cases() -> list[tuple[str, Callable, int, int, hw.Detector, dict[str, Job]]]:
    em = {"n_components": 8, "max_iter": 20, "tol": 0}
    kde = {"scikit-learn": scorer(sklearn.neighbors.KernelDensity(bandwidth=0.5))}
    mixture = {"scikit-learn": scorer(sklearn.mixture.GaussianMixture(**em, random_state=0))}
    forests = {
        "coniferest": scorer(Coniferest()),
        "scikit-learn": scorer(sklearn.ensemble.IsolationForest(n_jobs=-1)),
    }
    found = [("KDE", draw, 20_000, 10, hw.KDE(0.5), kde) for draw in (clusters, noise)]
    for n, d in ((100_000, 10), (40_000, 60)):
        for draw in (clusters, noise):
            found.append(("KNN", draw, n, d, hw.KNN(), neighbour_peers(5, lof=False)))
            found.append(("LOF", draw, n, d, hw.LOF(), neighbour_peers(20, lof=True)))
    for n, d in ((286_000, 10), (40_000, 60), (10_000, 10)):
        found.append(("GaussianMixture", clusters, n, d, hw.GaussianMixture(**em), mixture))
        found.append(("IsolationForest", clusters, n, d, hw.IsolationForest(), forests))
    return found


def seconds(job: Job, train: np.ndarray, new: np.ndarray) -> float:
    """The best of up to five runs, after a warm-up; slow jobs run once."""
    job(train[:2000], new[:2000])
    times: list[float] = []
    while len(times) < 5 and sum(times) < 2:
        start = time.perf_counter()
        job(train, new)
        times.append(time.perf_counter() - start)
    return min(times)


def main(names: list[str]) -> None:
    for name, draw, n, d, ours, peers in cases():
        if name in names or not names:
            data = draw(n, d)
            own = seconds(scorer(ours), *data)
            theirs = {peer: seconds(job, *data) for peer, job in peers.items()}
            listed = ", ".join(f"{peer} {taken:.3g} s" for peer, taken in theirs.items())
            ratio = min(theirs.values()) / own
            print(f"{name}, {draw.__name__} {n:,} x {d}: {own:.3g} s, {ratio:.1f}x ({listed})")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
