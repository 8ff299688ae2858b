"""Detectors that fit archetypes or a regression by convex steps."""

from hullwatch.core.family import Family

FAMILY = Family(
    "Other convex",
    [],
)
