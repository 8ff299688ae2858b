"""Detectors that score a row by how far it lies from the others."""

from hullwatch.core.family import Entry, Family

FAMILY = Family(
    "Distance",
    [
        Entry("KNN", f"{__name__}.knn", "Clean training rows of any shape; a strong baseline."),
        Entry(
            "DistanceOutlier",
            f"{__name__}.distance_outlier",
            "You know the distance at which two rows count as alike.",
        ),
        Entry("LOF", f"{__name__}.lof", "Clusters of very different density."),
        Entry(
            "IsolationForest",
            f"{__name__}.isolation_forest",
            "Very many rows, some of them anomalies, and little time.",
        ),
        Entry(
            "KMeans", f"{__name__}.kmeans", "A few round clusters; a small model, quick to score."
        ),
        Entry(
            "DBSCAN", f"{__name__}.dbscan", "Dense regions of any shape, with noise between them."
        ),
        Entry(
            "CenterDistance",
            f"{__name__}.center_distance",
            "One round cloud, or very few training rows.",
        ),
        Entry(
            "Divergence",
            f"{__name__}.divergence",
            "Anomalies in a known direction, such as all values low.",
        ),
        Entry(
            "AdaptiveDivergence",
            f"{__name__}.adaptive_divergence",
            "A batch whose anomalies share an unknown direction.",
        ),
    ],
)
