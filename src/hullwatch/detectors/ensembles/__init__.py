"""Detectors that combine other detectors."""

from hullwatch.core.family import Entry, Family

FAMILY = Family(
    "Ensembles",
    [
        Entry(
            "ConvexCombination",
            f"{__name__}.convex_combination",
            "A few known anomalies, to weigh several detectors.",
        ),
    ],
)
