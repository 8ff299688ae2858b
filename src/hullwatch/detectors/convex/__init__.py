"""Detectors that fit archetypes or a regression by convex steps."""

from hullwatch.core.family import Entry, Family

FAMILY = Family(
    "Other convex",
    [
        Entry(
            "Archetypes",
            f"{__name__}.archetypes",
            "Rows that are mixtures of a few pure types.",
        ),
        Entry(
            "Archetypoids",
            f"{__name__}.archetypoids",
            "The same, where the types must be actual rows.",
        ),
        Entry(
            "FADALARA",
            f"{__name__}.fadalara",
            "Curves or spectra, one a row, with odd ones among them.",
        ),
        Entry(
            "MeanShiftRegression",
            f"{__name__}.mean_shift_regression",
            "One target column that the others should predict.",
        ),
    ],
)
