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
    entries = [registry.find(name)] if name else registry.DETECTORS
    if json:
        listed = [{"name": e.name, "family": e.family, "when": e.when} for e in entries]
        print(dumps({"detectors": listed}))
    elif name:
        print(f"{entries[0].name}: {inspect.getdoc(entries[0].load())}")
    else:
        width = max(len(entry.name) for entry in entries)
        for family in dict.fromkeys(entry.family for entry in entries):
            print(family)
            for entry in entries:
                if entry.family == family:
                    print(f"  {entry.name:{width}}  {entry.when}")
