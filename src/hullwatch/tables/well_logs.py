"""The curves of a LAS well log."""

import io
import re
from typing import IO

import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.layout import unique_names
from hullwatch.tables.limits import check_width
from hullwatch.tables.streams import open_text


def read_las(stream: IO[bytes]) -> pl.DataFrame:
    """One column a curve, as text if the curve holds any."""
    import lasio

    with open_text(stream) as text:
        content = io.StringIO(text.read(), newline=None)
    _check_rows(content.getvalue())
    try:
        log = lasio.read(content, mnemonic_case="preserve")
    except Exception as error:  # lasio lets through whatever a damaged file provokes.
        cause = str(error).strip().splitlines() or [type(error).__name__]
        raise InputError(f"is not a readable LAS file: {cause[-1]}") from None
    check_width(len(log.curves))
    names = unique_names([curve.original_mnemonic for curve in log.curves])
    curves = pl.DataFrame({n: curve.data for n, curve in zip(names, log.curves, strict=True)})

    null = log.well["NULL"].value if "NULL" in log.well else None
    if isinstance(null, str | None):
        return curves
    words = pl.selectors.string()  # lasio leaves the null value in a curve that holds a word.
    is_value = words.cast(pl.Float64, strict=False).ne_missing(float(null))
    return curves.with_columns(pl.when(is_value).then(words))


def _check_rows(content: str) -> None:
    """lasio pours all values into the curves in turn, so a short line would shift the rest."""
    section = re.search(r"^ *~A.*", content, re.MULTILINE)
    if section is None or re.search(r"^ *(WRAP *\. *YES|DLM *\. *[CT])", content, re.I | re.M):
        return
    first_line = content.count("\n", 0, section.end()) + 1
    value = re.compile(r'"[^"]*"|-?[0-9.]+(?=-[0-9]+\.)|\S+')  # Wide negatives run together.
    expected = None
    for number, line in enumerate(content[section.end() :].split("\n"), start=first_line):
        if line.startswith("~"):
            return
        count = len(value.findall(line.partition("#")[0].strip("\x1a")))
        expected = expected or count
        if count and count != expected:
            raise InputError(f"line {number} has {count} values, and the first row {expected}")
