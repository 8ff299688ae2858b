"""Detectors that compare the density of normal rows with that of a second sample."""

from hullwatch.core.family import Entry, Family

FAMILY = Family(
    "Density ratio",
    [
        Entry("ULSIF", f"{__name__}.ulsif", "A quick ratio of two samples, in a few columns."),
        Entry("RuLSIF", f"{__name__}.ulsif", "A bounded ratio, for samples that barely overlap."),
        Entry(
            "KuLSIF", f"{__name__}.kulsif", "A least-squares ratio that can dip as well as rise."
        ),
        Entry("LSIF", f"{__name__}.lsif", "A least-squares ratio made of few bumps."),
        Entry("KLIEP", f"{__name__}.kliep", "A ratio by likelihood, with weights that average 1."),
        Entry(
            "LogisticRatio",
            f"{__name__}.logistic_ratio",
            "A table against a reference, or weights for a shift.",
        ),
        Entry(
            "BoostedRatio",
            f"{__name__}.boosted_ratio",
            "A new group of rows, against a clean reference.",
        ),
        Entry(
            "LeastSquaresDetector",
            f"{__name__}.least_squares_detector",
            "A small, fast kernel model of one clean sample.",
        ),
        Entry(
            "KMM",
            f"{__name__}.kmm",
            "Weights that match one given sample to another.",
            scores_new_rows=False,
        ),
        Entry(
            "LocalizedLogisticRatio",
            f"{__name__}.localized_logistic_ratio",
            "The columns that set each outlier apart.",
            scores_new_rows=False,
        ),
    ],
    parts={"Bumps": f"{__name__}.bumps", "RatioTrees": "hullwatch.numerics.ratio_trees"},
)
