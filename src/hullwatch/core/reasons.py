"""Saying why a row is unusual: which cells to blame, and in what words."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hullwatch.core.expectations import Expectations
from hullwatch.core.expectations.levels import LevelView
from hullwatch.core.expectations.numbers import NumberView
from hullwatch.core.expectations.sheet import Sheet
from hullwatch.numerics.threads import chunks
from hullwatch.tables.frames import Rows
from hullwatch.tables.schema import UNSEEN, Schema, as_text

_MOST_CLAUSES = 3
_ORDINARY = 2.0  # a surprise below this speaks for the cell
_NOTABLE = 4.7  # just outside the expected range
_STRIKING = 12.0
_UNUSABLE = 1e6
_LONGEST_CELL = 40


def reasons(
    expectations: Expectations,
    schema: Schema,
    rows: Rows,
    cells: np.ndarray,
    own: bool,
    suspect: int | None = None,
) -> list[str]:
    """A sentence for each of `rows`, whose `cells` these are. `own` marks training rows.

    The `suspect` column is named first wherever it could be the cause.
    """
    positions, sentences = schema.positions(rows), []
    for part in chunks(len(cells), max(256, 2**20 // cells.shape[1])):
        sheet = expectations.sheet(cells[part])
        batch = rows.take(np.arange(part.start, part.stop))
        writer = _Writer(expectations, schema, batch, positions, cells[part], sheet, own)
        clauses: list[list[str]] = [[] for _ in range(len(sheet))]
        for line, at, notable in _blame(expectations, sheet, cells[part], own, suspect):
            for i, clause, rare in zip(at, writer.clauses(line, at), notable, strict=True):
                clauses[i].append(clause if rare else f"{clause}. No single value is rare")
        sentences += [". Also ".join(found) or "no single value is rare" for found in clauses]
    return sentences


def _blame(
    expectations: Expectations, sheet: Sheet, cells: np.ndarray, own: bool, suspect: int | None
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield (line of evidence, rows that it explains, whether it is notable), main causes first.

    The lines are the views, then one a column for cells that hold no usable value. A wrong cell
    upsets every view that it is part of, so the culprit is the column whose views are most upset
    overall. Once it is named, those views are explained, and the rest are heard again.
    """
    views, d = expectations.views, cells.shape[1]
    targets = np.array([view.target for view in views] + list(range(d)))
    never_filled = expectations.profile.n_empty == expectations.profile.n_rows
    unusable = np.isinf(cells) | (never_filled & ~np.isnan(cells))
    oddities = np.where(unusable.T, _UNUSABLE, expectations.emptiness(cells, own))
    surprises = np.vstack([expectations.by_view(sheet, own), np.where(oddities, oddities, np.nan)])
    stake = np.zeros((d, len(targets)))
    stake[targets, np.arange(len(targets))] = 1
    for line, view in enumerate(views):
        stake[view.context, line] = 0.8

    least = np.full(len(cells), 1e-9)
    for _ in range(_MOST_CLAUSES):
        heard = np.nan_to_num(surprises)
        strongest = np.zeros((d, len(cells)))
        for target, line_surprises in zip(targets, heard, strict=True):
            np.maximum(strongest[target], line_surprises, out=strongest[target])
        top = strongest.max(axis=0)
        least = np.maximum(least, np.minimum(top / 2, _STRIKING))
        eligible = strongest >= np.maximum(least, np.minimum(top, _NOTABLE))
        blame = stake @ np.nan_to_num(surprises - _ORDINARY)
        if suspect is not None:
            blame[suspect] = np.inf
        culprits = np.where(eligible, blame, -np.inf).argmax(axis=0)
        lines = np.where(targets[:, None] == culprits, heard, -1).argmax(axis=0)
        lines[top < least] = -1
        for line in np.unique(lines[lines >= 0]):
            at = np.flatnonzero(lines == line)
            yield int(line), at, top[at] >= _NOTABLE
        surprises[stake[culprits].T > 0] = np.nan
        least = np.maximum(least, _NOTABLE)


@dataclass
class _Writer:
    expectations: Expectations
    schema: Schema
    rows: Rows
    positions: list[int]
    cells: np.ndarray
    sheet: Sheet
    own: bool

    def clauses(self, line: int, at: np.ndarray) -> list[str]:
        views = self.expectations.views
        if line >= len(views):
            return self._oddities(line - len(views), at)
        view, sheet = (
            views[line],
            Sheet(self.sheet.plain[:, at], self.sheet.warp, self.sheet.n_levels),
        )
        if isinstance(view, NumberView):
            claims = self._numbers(view, sheet, at)
        else:
            claims = self._levels(view, sheet, at)
        facts = zip(*(self._facts(j, at) for j in [view.target, *view.context]), strict=True)
        return [
            fact + claim + (f" when {_listed(context, 'and')}" if context and conditional else "")
            for (fact, *context), (claim, conditional) in zip(facts, claims, strict=True)
        ]

    def _facts(self, j: int, at: np.ndarray) -> list[str]:
        """ "load is 42" for each row."""
        column = self.schema.scored[j]
        values = self.rows.column(self.positions[j]).gather(at)
        if column.levels is None and values.dtype.is_numeric():
            unit = self.expectations.profile.scale[j]
            shown = [_as_written(value, unit) for value in values.to_list()]
        else:
            shown = [_quoted(text) for text in as_text(values).to_list()]
        return [f"{column.name} is {value}" for value in shown]

    def _oddities(self, j: int, at: np.ndarray) -> list[str]:
        profile, name = self.expectations.profile, self.schema.scored[j].name
        others = max(int(profile.n_empty[j]) - self.own, 0)
        empty = f"{name} is empty; " + (
            f"that is so in {others:,} of {profile.n_rows - self.own:,} other rows"
            if others
            else "it is filled in every other row"
        )
        expected = "a finite number" if profile.n_empty[j] < profile.n_rows else "an empty cell"
        return [
            empty if np.isnan(cell) else f"{fact}; expected {expected}"
            for cell, fact in zip(self.cells[at, j], self._facts(j, at), strict=True)
        ]

    def _numbers(self, view: NumberView, sheet: Sheet, at: np.ndarray) -> list[tuple[str, bool]]:
        profile, j = self.expectations.profile, view.target
        limits = profile.centre[j] + profile.scale[j] * view.usual_range(sheet)
        seen = np.clip(limits, profile.extremes[0, j], profile.extremes[3, j])
        lows, highs = np.where(seen[0] < seen[1], seen, limits)
        seen_whole = not (profile.extremes[:, j] % 1).any()
        if seen_whole and self.rows.column(self.positions[j]).dtype.is_integer():
            whole = np.ceil(lows - 1e-6), np.floor(highs + 1e-6)
            lows, highs = np.where(whole[0] < whole[1], whole, [lows, highs])
        return [
            (f"; expected {_range(low, high, value)}", True)
            for low, high, value in zip(lows, highs, self.cells[at, j], strict=True)
        ]

    def _levels(self, view: LevelView, sheet: Sheet, at: np.ndarray) -> list[tuple[str, bool]]:
        levels = self.schema.scored[view.target].levels or []
        texts = as_text(self.rows.column(self.positions[view.target]).gather(at)).to_list()
        claims = []
        for code, text, (codes, counts) in zip(
            self.cells[at, view.target].astype(int), texts, view.usual_levels(sheet), strict=True
        ):
            others = counts - self.own * (codes == code)
            seen, total = others[codes == code].sum(), others.sum()
            usual = codes[: np.searchsorted(others.cumsum(), 0.85 * total) + 1]
            names = [levels[each] for each in usual[:200] if each != code]
            novel = code == UNSEEN or (view.group is None and not seen)
            claim = ", never seen in another row" if novel else ""
            if 0 < len(names) <= 4 and not (code in usual and seen):
                claim += f"; expected {_listed([_quoted(name) for name in names], 'or')}"
            elif not novel:
                claim += (
                    f"; that is so in {f'{seen:,}' if seen else 'none'} of {total:,} other rows"
                )
            elif close := difflib.get_close_matches(text, names, n=1, cutoff=0.75):
                claim += f"; it is close to {_quoted(close[0])}"
            claims.append((claim, len(names) <= 4 or not novel))
        return claims


def _range(low: float, high: float, value: float) -> str:
    """Just enough digits to tell the ends from each other and from the value."""
    gaps = [
        gap for gap in (high - low, abs(value - low), abs(value - high)) if gap > 1e-9 * abs(value)
    ]
    step = min([*gaps, *(abs(end) for end in (low, high) if abs(end) > (high - low) / 1000)] or [1])
    ends = dict.fromkeys(_rounded(end, step / 10) for end in (low, high))
    return " to ".join(ends)


def _rounded(value: float, step: float) -> str:
    digits = -int(np.floor(np.log10(step)))
    if abs(value) >= 1e15 or digits > 8:
        return f"{value:.{int(np.clip(np.log10(max(abs(value), step)) + digits + 2, 2, 15))}g}"
    text = f"{round(value, digits) + 0.0:.{max(digits, 0)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _as_written(value: float | None, unit: float) -> str:
    """A cell as the user would have typed it; a long fraction is cut to what matters."""
    if value is None or value != value:
        return "empty"
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    if len(text) <= 10 or not isinstance(value, float):
        return text
    return _rounded(value, min(unit, abs(value)) / 1000)


def _quoted(text: str | None) -> str:
    if text is None:
        return "empty"
    return repr(text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 3] + "...")


def _listed(items: list[str], word: str) -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if items[1:] else items[0]
