"""Working out what each column is for."""

import re
from enum import StrEnum

import numpy as np
import polars as pl


class Role(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    CONSTANT = "constant"
    TIME = "time"
    IDENTIFIER = "identifier"
    TEXT = "free text"
    IGNORED = "ignored"


SCORED = frozenset({Role.NUMBER, Role.CATEGORY, Role.CONSTANT})

_FEWEST_TO_JUDGE = 12  # in fewer rows, values are often distinct or in order by chance
_HEAD = 2000  # rows that are enough to rule out a counter or a date
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_LABEL_WORDS = {"id", "uuid", "key", "code", "zip", "zipcode", "postcode", "sku", "#"}
_NUMBERING_WORDS = {"no", "nr", "num", "number"}
_CLOCK_WORDS = {"time", "timestamp", "ts", "date", "datetime", "epoch", "elapsed"}
_STAMP_WORDS = _CLOCK_WORDS | {"at", "on", "day", "created", "updated"}
_POSITION_WORDS = {"t", "index", "idx", "row", "step", "sample", "dept", "depth"}
_POSITION_WORDS |= {"s", "sec", "secs", "seconds", "ms", "minutes", "hours", "days"}
_SEQUENCE_WORDS = {"order", "invoice", "receipt", "ticket", "transaction", "session", "job"}
_SEQUENCE_WORDS |= {"batch", "lot", "run", "cycle", "trial", "shift", "day", "week", "period"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(:?\d\d)?)?"
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|(\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.)\d\d"
    r"|(19|20)\d\d(-(0\d|1[012])|-?w\d\d|[- ]?q[1-4]|\d{4}t\d{4,6}z?)"
    rf"|\d\d?(st|nd|rd|th|\.)?[- ]?{_MONTH}[-, ]*\d{{2,4}}|{_MONTH}[- ](\d\d?[a-z]*,? )?\d{{2,4}})"
)
_TIME = rf"(?i)^(([a-z]{{3,9}},? )?{_DATE}(,?[t ]+{_CLOCK})?|{_CLOCK})$"


def number_role(name: str, values: np.ndarray) -> Role:
    """The role of a column of numbers, in which NaN is a missing cell."""
    words = _words(name)
    head = values[:_HEAD][np.isfinite(values[:_HEAD])]
    if not len(head) or (head == head[0]).all():
        present = values[~np.isnan(values)]
        if not len(present) or (present == present[0]).all():
            return Role.CONSTANT
    if len(head) < _FEWEST_TO_JUDGE:
        return Role.NUMBER
    whole = bool((head == np.rint(head)).all() and np.abs(head).max() < 2.0**64)
    if _is_stamp(words, head) or _is_clock(words, values):
        return Role.TIME
    if words and words[0] in _POSITION_WORDS and name != "T" and _is_even(head):
        return Role.IDENTIFIER
    if whole and _is_counter(words, head, values):
        return Role.IDENTIFIER
    if whole and _is_label(words, head):
        return _label_role(words, pl.Series(values).drop_nans(), is_code=True)
    if whole and _is_sequence(words) and _run_length(pl.Series(values).drop_nans()):
        return Role.IDENTIFIER
    return Role.NUMBER


def text_role(name: str, values: pl.Series) -> Role:
    """The role of a column of strings."""
    present = values.drop_nulls()
    if present.is_empty() or (present == present[0]).all():
        return Role.CONSTANT
    head = present.head(_HEAD)
    if head.str.contains(_TIME).sum() >= 0.9 * len(head):
        return Role.TIME
    words = _words(name)
    is_code = _is_label(words, head.to_numpy()) or head.str.contains(r"\d{3}").all()
    role = _label_role(words, present, is_code)
    wordy = head.str.contains(" ", literal=True).sum() > len(head) / 2
    return Role.TEXT if role == Role.IDENTIFIER and wordy else role


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def _is_label(words: list[str], head: np.ndarray) -> bool:
    """Whether the name says that the values stand for things, as in `store_id` or `VendorNum`."""
    if "of" in words:  # `lines_of_code`
        return False
    if words and (words[-1] in _LABEL_WORDS or words[0] == "id"):
        return True
    # `floor_num` may be a measure; it takes large values of like size to make a label.
    numbered = len(words) > 1 and words[-1] in _NUMBERING_WORDS
    return numbered and (head.dtype == object or max(1000, head.max() / 1000) <= head.min())


def _is_sequence(words: list[str]) -> bool:
    """Whether the name is of things that are numbered as they come, such as `batch_id`."""
    named = [word for word in words if word not in _LABEL_WORDS | _NUMBERING_WORDS | {"ref"}]
    return bool(named) and named[-1] in _SEQUENCE_WORDS


def _label_role(words: list[str], present: pl.Series, is_code: bool) -> Role:
    if len(present) < _FEWEST_TO_JUDGE:
        return Role.CATEGORY
    if present.is_unique().sum() > 0.7 * len(present):
        return Role.IDENTIFIER
    # Later rows would bring nothing but new levels. A table sorted by store looks much the same.
    longest = np.inf if _is_sequence(words) else 20 if is_code else 0
    return Role.IDENTIFIER if longest and 0 < _run_length(present) < longest else Role.CATEGORY


def _run_length(present: pl.Series) -> float:
    """How many rows share a typical row's value, if values never come back; otherwise 0."""
    runs = (present != present.shift()).sum() + 1
    if not 5 < runs < 1.02 * present.n_unique():
        return 0.0
    return np.square(present.unique_counts().to_numpy(), dtype=float).sum() / len(present)


def _is_stamp(words: list[str], head: np.ndarray) -> bool:
    """Whether these are units since 1970, days as a spreadsheet counts them, or like 20240131."""
    if not words or words[-2:] == ["to", "date"] or not _STAMP_WORDS.intersection(words):
        return False
    low, high = np.quantile(head, [0.02, 0.98])
    eras = [(6e8 * unit, 2.6e9 * unit) for unit in (1, 1e3, 1e6, 1e9)] + [(19000101, 21001231)]
    eras += [(30_000, 55_000)] if words[-1] == "date" else []
    return any(start <= low and high <= end for start, end in eras)


def _is_clock(words: list[str], values: np.ndarray) -> bool:
    """Whether a column called `time` or `time_s`, but not `wait_time`, only ever advances."""
    if not words or words[0] not in _CLOCK_WORDS:
        return False
    steps = np.diff(values[np.isfinite(values)])
    return bool((steps >= 0).mean() > 0.98 and (steps > 0).mean() > 0.05)


def _is_even(head: np.ndarray) -> bool:
    steps = np.diff(head)
    usual = np.median(steps)
    return bool(usual != 0 and (np.abs(steps - usual) <= 0.01 * abs(usual)).mean() >= 0.9)


def _is_counter(words: list[str], head: np.ndarray, values: np.ndarray) -> bool:
    """Whether whole numbers count the rows: in even or uneven steps, or shuffled."""
    distinct = len(np.unique(head))
    if _is_even(head) and distinct > min(60, 0.9 * len(head)):  # hours and minutes are no counters
        return True
    if len(head) < 25 or distinct < 0.98 * len(head):
        return False
    present = values[np.isfinite(values)]
    if np.ptp(present) < 2 * len(present) and len(np.unique(present)) >= 0.98 * len(present):
        return True
    # A measure that the table is sorted by also rises, but slowly in the middle, like an S.
    steps = np.diff(present)
    one_way = max((steps > 0).mean(), (steps < 0).mean()) >= 0.98
    if not one_way or abs(np.corrcoef(present, np.arange(len(present)))[0, 1]) <= 0.99:
        return False
    # An evenly spread measure rises straight too, but by long steps as uneven as chance.
    sorted_measure = abs(steps.mean()) > 20 and steps.std() > 0.75 * abs(steps.mean())
    return not sorted_measure or words in ([], ["x"]) or _is_sequence(words)
