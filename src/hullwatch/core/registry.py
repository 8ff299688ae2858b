"""The list of detectors, which drives lazy imports, the CLI, model files and the common tests."""

from importlib import import_module

from hullwatch.core.family import Entry, Family
from hullwatch.errors import InputError

_PACKAGES = (
    "auto",
    "detectors.density",
    "detectors.distance",
    "detectors.ratio",
    "detectors.support_vectors",
    "detectors.hulls",
    "detectors.convex",
    "detectors.ensembles",
)

FAMILIES: list[Family] = [import_module(f"hullwatch.{name}").FAMILY for name in _PACKAGES]
DETECTORS = [entry for family in FAMILIES for entry in family.entries]


def find(name: str) -> Entry:
    """Look a detector up, in any letter case: "auto", "LOF" or "isolation-forest"."""
    key = name.casefold().replace("-", "").replace("_", "")
    for entry in DETECTORS:
        if entry.name.casefold() in (key, key + "detector"):
            return entry
    known = ", ".join(entry.name for entry in DETECTORS)
    raise InputError(f"there is no detector named {name!r}; choose from {known}")
