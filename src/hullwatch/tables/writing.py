"""Write tables, so that a file is either complete or untouched, and safe to open."""

import gzip
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.numbers import is_number, type_columns, unusual_rows

StrPath = str | os.PathLike[str]

_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".jsonl", ".ndjson", ".xlsx")
_FORMULA = r"^[=@\t\r]|^[-+]."  # A lone dash is how many tables write "nothing".
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767


def check_output(path: StrPath, *, inputs: Sequence[StrPath] = ()) -> None:
    """Refuse a table's destination before any work is spent on it."""
    _suffix_of(path)
    check_destination(path, inputs=inputs)


def check_destination(path: StrPath, *, inputs: Sequence[StrPath] = ()) -> None:
    """Refuse a path that cannot be written, or that would overwrite an input."""
    with _naming_failures(path):
        target = Path(os.path.realpath(path))
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: is a folder or a device, not a file")
        if not target.parent.is_dir():
            raise InputError(f"{path}: the folder {Path(path).parent} does not exist")
        if not all(os.access(p, os.W_OK) for p in (target.parent, target) if p.exists()):
            raise InputError(f"{path}: cannot be written: Permission denied")
        if target.exists() and any(Path(p).exists() and target.samefile(p) for p in inputs):
            raise InputError(f"{path}: is also an input; choose another name for the output")


@contextmanager
def atomic_write(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds, and is removed if not."""
    check_destination(path)
    target = Path(os.path.realpath(path))  # Write through a symbolic link, as `open` would.
    temporary = target.with_name(f".{os.urandom(6).hex()}.tmp{target.suffix}")
    with _naming_failures(path):
        try:
            temporary.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)


def holds_types(path: StrPath) -> bool:
    """Whether the format has types of its own, so that a number should not be given as text."""
    return _suffix_of(path) in (".parquet", ".jsonl", ".ndjson")


def write_table(frame: pl.DataFrame, path: StrPath) -> None:
    """Write CSV or TSV (either gzipped), Parquet, JSON Lines or xlsx, as the suffix says."""
    suffix = _suffix_of(path)
    if not holds_types(path):
        frame = _flat(frame, path)
    if suffix == ".xlsx":
        _check_fits_sheet(frame, path)
    with atomic_write(path) as temporary:
        if suffix == ".parquet":
            frame.write_parquet(temporary)
        elif suffix in (".jsonl", ".ndjson"):
            frame.write_ndjson(temporary)
        elif suffix == ".xlsx":
            _write_workbook(frame, temporary)
        else:
            _write_delimited(frame, temporary, suffix)


def _suffix_of(path: StrPath) -> str:
    for suffix in _SUFFIXES:
        if os.fspath(path).lower().endswith(suffix):
            return suffix
    raise InputError(f"{path}: unknown kind of output; end the name with {', '.join(_SUFFIXES)}")


@contextmanager
def _naming_failures(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None


def _flat(frame: pl.DataFrame, path: StrPath) -> pl.DataFrame:
    """The frame in types that a cell of text can hold."""
    for name, dtype in frame.schema.items():
        if dtype.is_nested() or dtype in (pl.Binary, pl.Object):
            raise InputError(f"{path}: column {name!r} holds {dtype}; write .parquet instead")
    return frame.with_columns(
        (pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String),
        pl.selectors.duration().dt.to_string("iso"),
    )


def _write_delimited(frame: pl.DataFrame, path: Path, suffix: str) -> None:
    separator = "\t" if suffix.startswith(".tsv") else ","
    names = _defused(pl.Series(frame.columns, dtype=pl.String))
    header = pl.DataFrame([names.to_list()], orient="row")
    text = pl.selectors.string()
    # One parallel cast clears the columns of plain numbers, which is most of them.
    has_words = frame.select(text.cast(pl.Float64, strict=False).null_count() > text.null_count())
    body = frame.with_columns(_defused(frame[flag.name]) for flag in has_words if flag.item())
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("wb"))
        if suffix.endswith(".gz"):  # The empty name keeps the temporary one out of the archive.
            file = stack.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0))
        for part in (header, body):
            part.write_csv(file, include_header=False, separator=separator)


def _defused(cells: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    rows = unusual_rows(cells)
    rows = rows.filter(cells.gather(rows).str.contains(_FORMULA))
    if len(rows):
        rows = rows.filter(~is_number(cells.gather(rows).str.strip_chars_end()))
    return cells.clone().scatter(rows, "'" + cells.gather(rows)) if len(rows) else cells


def _check_fits_sheet(frame: pl.DataFrame, path: StrPath) -> None:
    too_long = any(
        (column.str.len_chars() > _CELL_CHARACTERS).any()
        for column in frame.select(pl.selectors.string())
    )
    if too_long or frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise InputError(
            f"{path}: a sheet holds {_SHEET_ROWS:,} rows, {_SHEET_COLUMNS:,} columns and "
            f"{_CELL_CHARACTERS:,} characters a cell; write .csv or .parquet instead"
        )


def _write_workbook(frame: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    with suppress(InputError):  # A number that can be read in two ways stays as it is spelled.
        typed = type_columns(frame, separator="\t")
        frame = frame.with_columns(column for column in typed if column.dtype.is_numeric())
    options = {
        "constant_memory": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        for position, name in enumerate(frame.columns):
            sheet.write_string(0, position, name)
        for row, values in enumerate(frame.iter_rows(), start=1):
            for position, value in enumerate(values):
                if _needs_text_cell(value):
                    sheet.write_string(row, position, str(value))  # never a formula or a link
                else:
                    sheet.write(row, position, value)


def _needs_text_cell(value: object) -> bool:
    """Excel has no infinity or NaN, and keeps only 15 digits of an integer."""
    if isinstance(value, float):
        return not abs(value) < float("inf")
    return isinstance(value, str) or (isinstance(value, int) and abs(value) >= 10**15)
