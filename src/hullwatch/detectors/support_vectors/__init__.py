"""Detectors that enclose the normal rows in a ball, in the space of a kernel."""

from hullwatch.core.family import Entry, Family

FAMILY = Family(
    "Support vectors",
    [
        Entry("SVDD", f"{__name__}.svdd", "A boundary of any shape; can use known anomalies."),
        Entry(
            "RobustSVDD", f"{__name__}.robust_svdd", "SVDD when the training rows hold outliers."
        ),
        Entry("PrunedSVDD", f"{__name__}.pruned_svdd", "SVDD refitted without its farthest rows."),
    ],
    parts={
        "Ball": "hullwatch.numerics.enclosing_ball",
        "KernelSpace": "hullwatch.numerics.kernel_space",
    },
)
