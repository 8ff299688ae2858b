"""Detectors that combine other detectors."""

from hullwatch.core.family import Family

FAMILY = Family(
    "Ensembles",
    [],
)
