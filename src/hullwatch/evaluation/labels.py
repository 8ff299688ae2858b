"""Which rows are anomalies, from labels as people write them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from hullwatch.errors import InputError
from hullwatch.tables.schema import as_text

_NORMAL = {"0", "false", "no", "normal", "ok", "good", "healthy", "benign", "inlier", "pass"}
_ANOMALOUS = {"true", "yes", "anomaly", "outlier", "fraud", "fault", "attack", "bad", "fail"}
_UNKNOWN = {"?", "unk", "unkn", "unknown", "unlabeled", "unlabelled"}
_MOST_KINDS = 50  # a column with more is a measurement, unless the user says otherwise


@dataclass(frozen=True, eq=False)
class Labels:
    """A row that is in neither class is unlabelled: nothing is fitted to it or judged by it."""

    is_anomaly: np.ndarray
    is_normal: np.ndarray
    anomaly_values: list[str]
    normal_values: list[str]

    @classmethod
    def read(cls, values: pl.Series, anomaly: Any = None, normal: Any = None) -> "Labels":
        """`anomaly` and `normal` name each class's values. Given one, the other is the rest.

        >>> Labels.read(pl.Series(["ok", "Fraud", "unkn", None, "ok"])).anomaly_values
        ['fraud']
        """
        words = _words(values)
        counts = dict(words.drop_nulls().alias("word").value_counts().sort("word").iter_rows())
        anomalous, ordinary = _named(anomaly, counts), _named(normal, counts)
        if anomalous & ordinary:
            raise InputError(f"{_some(anomalous & ordinary)} cannot be both anomalous and normal")
        known = counts.keys() - _UNKNOWN
        if not anomalous and not ordinary:
            ordinary = _guess_normal({word: counts[word] for word in known})
        anomalous, ordinary = anomalous or known - ordinary, ordinary or known - anomalous
        if not anomalous or not ordinary:
            raise InputError(
                f"the labels must mark both anomalies and normal rows, but hold {_some(counts)}"
            )
        classes = sorted(anomalous), sorted(ordinary)
        is_anomaly, is_normal = (words.is_in(each).fill_null(False).to_numpy() for each in classes)
        return cls(is_anomaly, is_normal, *classes)


def _guess_normal(counts: dict[str, int]) -> set[str]:
    words = set(counts)
    if len(words) < 2 or (words & _NORMAL and len(words) <= _MOST_KINDS):
        return words & _NORMAL
    if len(words) == 2 and words & _ANOMALOUS:
        return words - _ANOMALOUS
    if len(words) == 2 and len(set(counts.values())) == 2:
        return {max(words, key=counts.__getitem__)}
    raise InputError(
        f"cannot tell which of the labels {_some(words)} mark anomalies: "
        "name them with --anomaly, or the others with --normal"
    )


def _named(given: Any, present: Iterable[str]) -> set[str]:
    values = [] if given is None else [given] if np.isscalar(given) else list(given)
    words = {_words(pl.Series([value])).item() for value in values}
    if absent := words.difference(present):
        raise InputError(f"no row has the label {_some(absent)}; there are {_some(present)}")
    return words


def _words(values: pl.Series) -> pl.Series:
    return as_text(values).str.to_lowercase()


def _some(words: Iterable[str], most: int = 6) -> str:
    listed = sorted(map(repr, words))
    more = f" and {len(listed) - most} more" if listed[most:] else ""
    return ", ".join(listed[:most]) + more or "none"
