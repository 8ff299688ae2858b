"""Detectors that compare the density of normal rows with that of a second sample."""

from hullwatch.core.family import Family

FAMILY = Family(
    "Density ratio",
    [],
)
