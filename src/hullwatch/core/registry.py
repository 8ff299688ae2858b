"""The list of detectors, which drives lazy imports, the CLI, model files and the common tests."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from hullwatch.errors import InputError

if TYPE_CHECKING:
    from hullwatch.core.detector import Detector


class Entry(NamedTuple):
    name: str
    family: str
    module: str
    when: str  # to choose it

    def load(self) -> "type[Detector]":
        return getattr(import_module(f"hullwatch.{self.module}"), self.name)


# fmt: off
DETECTORS = (
    Entry("AutoDetector", "Default", "auto.auto_detector",
          "Any table, with no tuning. Start here."),
    Entry("Histogram", "Density", "detectors.density.histogram",
          "Rare values in single columns, or rare cells of a grid in a few."),
    Entry("KDE", "Density", "detectors.density.kde",
          "A smooth density of any shape, in up to about ten columns."),
    Entry("GaussianMixture", "Density", "detectors.density.gaussian_mixture",
          "A few operating modes, or rows with many missing cells."),
    Entry("Mahalanobis", "Density", "detectors.density.mahalanobis",
          "One cloud of correlated numbers; robust if it holds outliers."),
    Entry("PCA", "Density", "detectors.density.pca",
          "Many columns that a few hidden factors drive."),
    Entry("BayesianNetwork", "Density", "detectors.density.bayesian_network",
          "Categories that depend on each other."),
    Entry("KNN", "Distance", "detectors.distance.knn",
          "Clean training rows of any shape; a strong baseline."),
    Entry("DistanceOutlier", "Distance", "detectors.distance.distance_outlier",
          "You know the distance at which two rows count as alike."),
    Entry("LOF", "Distance", "detectors.distance.lof",
          "Clusters of very different density."),
    Entry("IsolationForest", "Distance", "detectors.distance.isolation_forest",
          "Very many rows, some of them anomalies, and little time."),
)
# fmt: on


def find(name: str) -> Entry:
    """Look a detector up, in any letter case: "auto", "LOF" or "isolation-forest"."""
    key = name.casefold().replace("-", "").replace("_", "")
    for entry in DETECTORS:
        if entry.name.casefold() in (key, key + "detector"):
            return entry
    known = ", ".join(entry.name for entry in DETECTORS)
    raise InputError(f"there is no detector named {name!r}; choose from {known}")
