"""Detectors that score a row by how improbable it is."""

from hullwatch.core.family import Entry, Family

FAMILY = Family(
    "Density",
    [
        Entry(
            "Histogram",
            f"{__name__}.histogram",
            "Rare values in single columns, or in a grid of a few.",
        ),
        Entry(
            "KDE", f"{__name__}.kde", "A smooth density of any shape, in up to about ten columns."
        ),
        Entry(
            "GaussianMixture",
            f"{__name__}.gaussian_mixture",
            "A few operating modes, or many missing cells.",
        ),
        Entry(
            "Mahalanobis",
            f"{__name__}.mahalanobis",
            "One cloud of correlated numbers; robust on request.",
        ),
        Entry("PCA", f"{__name__}.pca", "Many columns that a few hidden factors drive."),
        Entry(
            "BayesianNetwork",
            f"{__name__}.bayesian_network",
            "Categories that depend on each other.",
        ),
        Entry("RoughSet", f"{__name__}.rough_set", "Rare combinations of a few categories."),
    ],
    parts={
        "Grid": f"{__name__}.grid",
        "Tally": f"{__name__}.grid",
    },
)
