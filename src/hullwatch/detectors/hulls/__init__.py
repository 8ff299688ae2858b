"""Detectors that enclose the normal rows in convex hulls."""

from hullwatch.core.family import Family

FAMILY = Family(
    "Hulls",
    [],
)
