"""Which separator a text file uses. DuckDB decides; it only lacks runs of spaces."""

import re
import tempfile
from pathlib import Path

from hullwatch.errors import InputError
from hullwatch.tables.layout import is_comment

SPACES = " "  # As a separator, it stands for any run of spaces and tabs.
_SAMPLE_LINES = 30
_SAMPLE_CHARACTERS = 50_000
_QUOTED = re.compile(r'(?<![^,;|\s])"(?:[^"]|"")*+"(?![^,;|\s])')
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
_INNER_COMMA = re.compile(r"^([^,]*)(?:(?<=[0-9]),(?=[0-9])|, )([^,]*)$")


def find_separator(lines: list[str]) -> str:
    """The separator of a file that starts with these lines."""
    if hint := re.fullmatch(r"sep=(.)\s*", "".join(lines[:1])):  # as Excel reads it
        return hint[1]
    text = _QUOTED.sub("text", "".join(line for line in lines if not is_comment([line])))
    content = [line for line in re.split("[\r\n]", text) if line.strip()]
    if not content:
        return ","
    # Start past any title, and end before a footer or a quoted cell that was cut short.
    body = content[len(content) // 3 : len(content) - len(content) // 5]
    sample = body[: min(_SAMPLE_LINES, 2 + _SAMPLE_CHARACTERS // len(body[-1]))]
    separator, width = _sniff([_without_inner_commas(line) for line in sample])
    return SPACES if width == 1 and _is_spaced(content[0], sample) else separator


def _sniff(sample: list[str]) -> tuple[str, int]:
    import duckdb

    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        path = Path(folder, "sample.csv")
        size = path.write_bytes("\n".join([*sample, ""]).encode()) + 1000
        literal = str(path).replace("'", "''")  # Binding a parameter would import pandas.
        query = f"""
            SELECT Delimiter, len(Columns) FROM sniff_csv('{literal}',
                quote = '', escape = '', comment = '', header = false, all_varchar = true,
                null_padding = true, ignore_errors = true,
                buffer_size = {size}, max_line_size = {size})
        """
        try:
            [(separator, width)] = database.execute(query).fetchall()
        except duckdb.Error:
            raise InputError("the separator is unclear; give --separator") from None
    return separator, width


def _without_inner_commas(line: str) -> str:
    """DuckDB favours commas and many columns, so it would split "1,5;2,5" and "Lee, Ann|7"."""
    if " " in line.strip() and all(map(_NUMBER.fullmatch, line.split())):
        return line.replace(",", ".")
    pieces = re.split(r"([;|\t]|  +)", line)
    if len(pieces) == 1:
        return line
    return "".join(_INNER_COMMA.sub(r"\1.\2", piece) for piece in pieces)


def _is_spaced(first_line: str, sample: list[str]) -> bool:
    """Names, dates and addresses hold spaces too, but stand under a heading of their own."""
    spaced = [line for line in sample if " " in line.strip()]
    with_numbers = [line for line in spaced if any(map(_NUMBER.fullmatch, line.split()))]
    if 2 * len(with_numbers) <= len(sample):
        return False
    return len(first_line.split()) > 1 or "  " in sample[-1].strip()
