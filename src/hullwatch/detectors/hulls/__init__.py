"""Detectors that enclose the normal rows in convex hulls."""

from hullwatch.core.family import Entry, Family

FAMILY = Family(
    "Hulls",
    [
        Entry(
            "ConvexHull",
            f"{__name__}.convex_hull",
            "The exact envelope of clean rows, in a few columns.",
        ),
        Entry("APE", f"{__name__}.ape", "A fast envelope of one convex cloud, at any size."),
        Entry("NAPE", f"{__name__}.nape", "An envelope with bends, gaps or a hollow."),
        Entry("DSCH", f"{__name__}.dsch", "An envelope fitted on separate shards, then merged."),
    ],
    parts={
        "Polytope": "hullwatch.numerics.polytope",
        "ProjectedHulls": "hullwatch.numerics.projected_hulls",
        "Shard": f"{__name__}.shards",
        "Span": "hullwatch.numerics.polytope",
    },
)
