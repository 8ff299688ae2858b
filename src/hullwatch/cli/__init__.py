"""The `hullwatch` command. Each subcommand imports the library only when it runs."""

import gc
import sys
from typing import Annotated

import typer

from hullwatch import __version__
from hullwatch.cli import detectors, evaluate, fit, scan, score
from hullwatch.cli.text import printable
from hullwatch.errors import InputError

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False)
for command in (scan.scan, fit.fit, score.score, evaluate.evaluate, detectors.detectors):
    app.command()(command)


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Find anomalies at a false-alarm rate you choose, and say why.

    Exit status: 0 on success, 1 if --fail-on-anomaly found one, 2 on an error.
    """
    if version or context.invoked_subcommand is None:
        print(f"hullwatch {__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    # Imports make many objects and no garbage; collecting among them costs a third of a small scan.
    gc.set_threshold(1_000_000)
    try:
        run(sys.argv[1:])
    finally:
        gc.freeze()


def run(arguments: list[str]) -> None:
    try:
        sys.exit(app(arguments, prog_name="hullwatch", standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message()
    except (InputError, OSError) as error:
        message = str(error)
    except MemoryError:
        message = "there is not enough memory for this table"
    print(f"hullwatch: {printable(message)}", file=sys.stderr)
    sys.exit(2)
