"""A table's columns and their roles, and the reading of any such table as a matrix of cells."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from hullwatch.errors import InputError
from hullwatch.numerics.threads import chunks, thread_map
from hullwatch.tables.frames import Rows
from hullwatch.tables.numbers import parse_numbers
from hullwatch.tables.roles import SCORED, Role, number_role, text_role

Names = Sequence[str | int] | str | None

UNSEEN = -1  # the code of a level that the training rows did not hold

_TRUTHS = {"true": "1", "false": "0"}
_SPELLINGS = {"": None, "True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}


@dataclass(frozen=True)
class Column:
    name: str
    role: str
    levels: list[str] | None = None  # a category's, commonest first; None for numbers
    blanks: list[str] = field(default_factory=list)  # words that stand for a missing number
    fraction: float | None = None  # a constant's value, if float32 would round it

    def read(self, values: pl.Series) -> np.ndarray:
        """Numbers, or the codes of levels. NaN is missing; infinity is no usable number."""
        if self.levels is None:
            return _numbers(values, self.blanks)
        if values.dtype.is_numeric():  # a file that holds only "7" and "1.10" reads as numbers
            known = pl.Series(self.levels, dtype=pl.String).replace(_TRUTHS)
            known = known.cast(values.dtype, strict=False)
            values = values.fill_nan(None) if values.dtype.is_float() else values
        else:
            known, values = pl.Series(self.levels, dtype=pl.String), as_text(values)
        codes = _look_up(values, known)
        if values.dtype == pl.String and (unseen := np.flatnonzero(codes == UNSEEN)).size:
            codes[unseen] = _look_up(_caseless(values.gather(unseen)), _caseless(known))
        return codes


@dataclass(frozen=True)
class Schema:
    columns: list[Column]
    named: bool

    @classmethod
    def infer(
        cls,
        rows: Rows,
        ignore: Names = None,
        only: Names = None,
        category: Names = None,
        number: Names = None,
    ) -> "Schema":
        """Give each column a role. Naming a column in `only` has it scored, whatever it holds."""
        names = rows.names
        ignored, kept, categories, numbers = (
            set(locate(wanted, names, rows.source)) for wanted in (ignore, only, category, number)
        )
        columns = []
        for j, name in enumerate(names):
            if j in ignored or (kept and j not in kept):
                columns.append(Column(name, Role.IGNORED))
            elif isinstance(rows.data, np.ndarray) and j not in categories | numbers | kept:
                role = number_role(name, rows.data[:, j])
                columns.append(Column(name, role, fraction=_fraction(role, rows.data[:, j])))
            else:
                told = Role.CATEGORY if j in categories else Role.NUMBER if j in numbers else None
                columns.append(_infer_column(name, rows.column(j), told, must_score=j in kept))
        schema = cls(columns, rows.named)
        if not schema.scored:
            raise InputError(
                f"{rows.source} has no column to score ({schema}); "
                "name one as a number or a category"
            )
        return schema

    @cached_property
    def scored(self) -> list[Column]:
        """The columns that `cells` returns, in its order."""
        return [column for column in self.columns if column.role in SCORED]

    @cached_property
    def n_levels(self) -> np.ndarray:
        """For each scored column, its number of levels, or -1 if it holds numbers."""
        return np.array([-1 if c.levels is None else len(c.levels) for c in self.scored])

    def positions(self, rows: Rows, reader: str = "the model") -> list[int]:
        """Where `rows` keeps each scored column: by name if both sides have names."""
        if self.named and rows.named:
            return locate([column.name for column in self.scored], rows.names, rows.source)
        if rows.data.shape[1] != len(self.columns):
            subject = "X" if isinstance(rows.data, np.ndarray) else rows.source
            raise InputError(
                f"{subject} has {rows.data.shape[1]} features, but {reader} is expecting "
                f"{len(self.columns)} features as input (unnamed columns are matched in order)"
            )
        return [j for j, column in enumerate(self.columns) if column.role in SCORED]

    def cells(self, rows: Rows, reader: str = "the model") -> np.ndarray:
        """The scored columns as one float matrix; see `Column.read`. Do not write to it."""
        positions = self.positions(rows, reader)
        if isinstance(rows.data, np.ndarray) and (self.n_levels < 0).all():
            whole = len(positions) == rows.data.shape[1]
            return self._steadied(rows.data if whole else rows.data.take(positions, axis=1))
        cells = np.empty((len(rows), len(positions)))
        columns = [rows.column(j) for j in positions]

        def read(part: slice) -> None:
            lines = [c.read(values[part]) for c, values in zip(self.scored, columns, strict=True)]
            cells[part] = np.array(lines).T

        thread_map(read, chunks(len(rows), max(2048, 2**20 // len(positions))))
        return self._steadied(cells)

    def _steadied(self, cells: np.ndarray) -> np.ndarray:
        """A constant 0.2 has not moved when it comes back as a float32, or the other way round."""
        for j, column in enumerate(self.scored):
            if (value := column.fraction) is not None:
                single = np.clip(cells[:, j], -1e30, 1e30).astype(np.float32).astype(float)
                same = (single == value) | (cells[:, j] == float(np.float32(value)))
                if (same & (cells[:, j] != value)).any():
                    cells = cells.copy()
                    cells[same, j] = value
        return cells

    def by_role(self) -> dict[str, list[str]]:
        """The names of the columns in each role."""
        groups = {str(role): [c.name for c in self.columns if c.role == role] for role in Role}
        return {role: names for role, names in groups.items() if names}

    def __str__(self) -> str:
        return "; ".join(f"{role}: {_some(names)}" for role, names in self.by_role().items())


def locate(wanted: Names, names: list[str], source: str) -> list[int]:
    """Find columns by name, failing that in any letter case, failing that by 0-based position."""
    if isinstance(wanted, str) or not isinstance(wanted, Iterable):
        wanted = [] if wanted is None else [wanted]
    wanted = list(wanted)
    places = {name: j for j, name in enumerate(names)}
    if absent := [name for name in wanted if name not in places]:
        others = {_fold(name): j for j, name in enumerate(names) if name not in wanted}
        for name in absent:
            if isinstance(name, int | np.integer) and -len(names) <= name < len(names):
                places[name] = int(name) % len(names)  # type: ignore[index]
            elif isinstance(name, str) and _fold(name) in others:
                places[name] = others[_fold(name)]
    if absent := [name for name in wanted if name not in places]:
        close = difflib.get_close_matches(str(absent[0]), set(names).difference(wanted), n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"it has {_some(names)}"
        raise InputError(f"{source} has no column {_some(map(repr, absent))}; {hint}")
    return [places[name] for name in wanted]  # type: ignore[index]


def as_text(values: pl.Series) -> pl.Series:
    """Any column as stripped strings, with null for a blank cell and one spelling of booleans."""
    if values.dtype.is_float():  # so that 7.0 and 7 are one level
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary, pl.Duration):
        cells = [None if cell is None else str(cell) for cell in values.to_list()]
        return pl.Series(values.name, cells, dtype=pl.String)
    return values.cast(pl.String).str.strip_chars().replace(_SPELLINGS)


def _infer_column(name: str, values: pl.Series, told: Role | None, must_score: bool) -> Column:
    blanks = (
        None if told == Role.CATEGORY else _blank_words(name, values, insist=told == Role.NUMBER)
    )
    if told is not None:
        role = told
    elif blanks is not None:
        role = number_role(name, _numbers(values, blanks))
    elif values.dtype.is_temporal():
        role = Role.TIME
    elif values.dtype.is_nested() or values.dtype in (pl.Object, pl.Binary):
        role = Role.TEXT
    else:
        role = text_role(name, as_text(values))
    if must_score and role not in SCORED:
        role = Role.CATEGORY if blanks is None else Role.NUMBER
    if role == Role.CATEGORY or (role == Role.CONSTANT and blanks is None):
        return Column(name, role, levels=_tally(as_text(values))["word"].to_list())
    fraction = _fraction(role, _numbers(values.drop_nulls().head(1), blanks or []))
    return Column(name, role, blanks=blanks or [], fraction=fraction)


def _fraction(role: Role, values: np.ndarray) -> float | None:
    first = float(values[0]) if role == Role.CONSTANT and len(values) else 0.0
    return first if abs(first) < 1e15 and not first.is_integer() else None


def _blank_words(name: str, values: pl.Series, insist: bool) -> list[str] | None:
    """For a column of numbers, the words that are too common in it to be slips; else None."""
    if values.dtype.is_numeric() or values.dtype == pl.Duration:
        return []
    if values.dtype != pl.String:
        return [] if insist else None
    text = as_text(values).drop_nulls()
    if not insist and parse_numbers(text.gather_every(len(text) // 500 + 1)).count() == 0:
        return None
    words = text.filter(parse_numbers(text).is_null())
    if insist and len(words) == len(text) > 0:
        raise InputError(f"{name!r} cannot be a number: it holds only words, such as {text[0]!r}")
    if not insist:
        numbers = len(text) - len(words)
        few_words = len(words) <= max(0.1 * len(text), 1) or (
            words.n_unique() <= 3 and text.n_unique() > 30
        )
        padded_codes = text.head(2000).str.contains(r"^(0\d+|\d{19,})$").sum() > 0.01 * 2000
        if numbers <= 1 or not few_words or padded_codes:
            return None
    common = pl.col("count") >= max(5, 0.01 * len(text))
    return _tally(words).filter(common)["word"].to_list()


def _numbers(values: pl.Series, blanks: list[str]) -> np.ndarray:
    if values.dtype == pl.Duration:
        return values.dt.total_microseconds().cast(pl.Float64).to_numpy() / 1e6
    if values.dtype.is_numeric() or values.dtype.is_temporal() or values.dtype == pl.Boolean:
        return values.cast(pl.Float64).to_numpy()
    text = as_text(values)
    numbers = parse_numbers(text.replace(_TRUTHS))
    strays = numbers.is_null() & text.is_not_null() & ~text.is_in(blanks)
    return np.where(strays.to_numpy(), np.inf, numbers.to_numpy())


def _look_up(values: pl.Series, known: pl.Series) -> np.ndarray:
    codes = (known.is_not_null() & known.is_first_distinct()).arg_true()
    coded = values.replace_strict(
        known.gather(codes), codes, default=UNSEEN, return_dtype=pl.Float64
    )
    return np.where(values.is_null().to_numpy(), np.nan, coded.to_numpy())


def _caseless(text: pl.Series) -> pl.Series:
    return text.str.normalize("NFKC").str.to_lowercase()


def _tally(text: pl.Series) -> pl.DataFrame:
    counts = text.drop_nulls().alias("word").value_counts()
    return counts.sort("count", "word", descending=[True, False])


def _fold(name: str) -> str:
    return name.strip().casefold()


def _some(names: Iterable[str], most: int = 8) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")
