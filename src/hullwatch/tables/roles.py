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
_CLOCK_WORDS = {"t", "time", "timestamp", "ts", "date", "datetime", "epoch"}
_POSITION_WORDS = {"index", "idx", "row", "dept", "depth"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|gmt|[+-]\d\d(:?\d\d)?)?"
_DATE = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})|(19|20)\d\d-(0\d|1[012])"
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
    if _CLOCK_WORDS.intersection(words) and (_is_stamp(head) or _is_clock(words, values)):
        return Role.TIME
    if len(words) == 1 and words[0] in _POSITION_WORDS and _is_even(head):
        return Role.IDENTIFIER
    if whole and _is_counter(head, values):
        return Role.IDENTIFIER
    if whole and _is_label(words, head):
        return _label_role(pl.Series(values).drop_nans(), named_as_label=True)
    return Role.NUMBER


def text_role(name: str, values: pl.Series) -> Role:
    """The role of a column of strings."""
    present = values.drop_nulls()
    if present.is_empty() or (present == present[0]).all():
        return Role.CONSTANT
    head = present.head(_HEAD)
    if head.str.contains(_TIME).sum() >= 0.9 * len(head):
        return Role.TIME
    role = _label_role(present, named_as_label=_is_label(_words(name), head.to_numpy()))
    wordy = head.str.contains(" ", literal=True).sum() > len(head) / 2
    return Role.TEXT if role == Role.IDENTIFIER and wordy else role


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def _is_label(words: list[str], head: np.ndarray) -> bool:
    """Whether the name says that the values stand for things, as in `store_id` or `VendorNum`."""
    if words and (words[-1] in _LABEL_WORDS or words[0] == "id"):
        return True
    # `floor_num` may be a measure; it takes many values, or large ones, to make a label.
    numbered = len(words) > 1 and words[-1] in _NUMBERING_WORDS
    return numbered and (head.dtype == object or head.min() >= 100 or len(np.unique(head)) > 100)


def _label_role(present: pl.Series, named_as_label: bool) -> Role:
    if len(present) < _FEWEST_TO_JUDGE:
        return Role.CATEGORY
    if present.is_unique().sum() > 0.7 * len(present):
        return Role.IDENTIFIER
    # An order number covers a few adjacent rows and never comes back.
    runs = (present != present.shift()).sum() + 1
    if named_as_label and 10 < runs < 1.02 * present.n_unique():
        rows_alike = np.square(present.unique_counts().to_numpy(), dtype=float).sum() / len(present)
        return Role.IDENTIFIER if rows_alike < 20 else Role.CATEGORY
    return Role.CATEGORY


def _is_stamp(head: np.ndarray) -> bool:
    """Whether these look like seconds or finer units since 1970, or like 20240131."""
    low, high = np.quantile(head, [0.02, 0.98])
    return bool((low > 3e8 and high < 3 * low) or 19000101 <= low <= high <= 21001231)


def _is_clock(words: list[str], values: np.ndarray) -> bool:
    """Whether a column called `time` or `time_s`, but not `wait_time`, only ever advances."""
    steps = np.diff(values[np.isfinite(values)])
    return words[0] in _CLOCK_WORDS and (steps >= 0).mean() > 0.98 and (steps > 0).mean() > 0.05


def _is_even(head: np.ndarray) -> bool:
    steps = np.diff(head)
    usual = np.median(steps)
    return bool(usual != 0 and (np.abs(steps - usual) <= 0.01 * abs(usual)).mean() >= 0.9)


def _is_counter(head: np.ndarray, values: np.ndarray) -> bool:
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
    return one_way and abs(np.corrcoef(present, np.arange(len(present)))[0, 1]) > 0.99
