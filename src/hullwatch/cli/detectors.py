import inspect
from json import dumps
from typing import Annotated

from typer import Argument

from hullwatch.cli import options
from hullwatch.core import registry


def detectors(
    name: Annotated[str | None, Argument(metavar="NAME", help="One to describe in full.")] = None,
    json: options.Json = False,
) -> None:
    """List the detectors, and when to choose each."""
    chosen = registry.find(name) if name else None
    if json:
        listed = [
            {"name": entry.name, "family": family.name, "when": entry.when}
            for family in registry.FAMILIES
            for entry in family.entries
            if chosen in (None, entry)
        ]
        print(dumps({"detectors": listed}))
    elif chosen:
        print(f"{chosen.name}: {inspect.getdoc(chosen.load())}")
    else:
        width = max(len(entry.name) for entry in registry.DETECTORS)
        for family in registry.FAMILIES:
            if family.entries:
                print(family.name)
            for entry in family.entries:
                print(f"  {entry.name:{width}}  {entry.when}")
