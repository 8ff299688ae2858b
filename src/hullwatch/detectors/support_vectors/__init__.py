"""Detectors that enclose the normal rows in a ball, in the space of a kernel."""

from hullwatch.core.family import Family

FAMILY = Family(
    "Support vectors",
    [],
)
