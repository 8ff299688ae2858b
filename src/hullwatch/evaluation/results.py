"""What a comparison found, as numbers, as a frame and as text."""

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import polars as pl

_WIDTH = 80
_NAME_WIDTH, _CELL_WIDTH = 24, 14

Cell = tuple[str, str]  # a figure, and the interval under it


class Estimate(NamedTuple):
    """A metric's value, and the ends of its bootstrap interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Result:
    """One detector's figures, averaged over the splits."""

    auroc: Estimate
    average_precision: Estimate
    precision_at_k: Estimate
    partial_error: Estimate
    recall: Estimate
    false_alarm_rate: Estimate
    similarity: Estimate
    seconds: float  # to fit, calibrate and score


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Detectors side by side, best AUROC first. `evaluation["KNN"]` is one's `Result`."""

    results: dict[str, Result]
    skipped: dict[str, str]  # the detectors that refused the table, and why
    anomaly_labels: list[str]
    normal_labels: list[str]
    n_train: int  # 0 for a scan
    n_anomalies: int  # among the rows judged
    n_normal: int
    n_unlabelled: int
    expected_false_alarm_rate: float
    k: int
    n_splits: int
    n_resamples: int
    confidence: float

    def __getitem__(self, name: str) -> Result:
        return self.results[name]

    def to_dict(self) -> dict[str, Any]:
        """Plain values, ready for JSON."""
        results = [
            {"detector": name}
            | {
                key: x._asdict() if isinstance(x, Estimate) else x
                for key, x in vars(result).items()
            }
            for name, result in self.results.items()
        ]
        return asdict(self) | {"results": results}

    def to_frame(self) -> pl.DataFrame:
        """A line a detector; each metric comes with a `_low` and a `_high` column."""
        lines = []
        for name, result in self.results.items():
            line: dict[str, Any] = {"detector": name}
            for key, x in vars(result).items():
                keys = key, f"{key}_low", f"{key}_high"
                line |= dict(zip(keys, x, strict=True)) if isinstance(x, Estimate) else {key: x}
            lines.append(line)
        return pl.DataFrame(lines).with_columns(
            expected_false_alarm_rate=self.expected_false_alarm_rate
        )

    def __repr__(self) -> str:
        ranking = self._table(
            ["Ranking", "AUROC", "avg precision", f"prec@{self.k}", "partial error"],
            lambda r: map(
                _share, (r.auroc, r.average_precision, r.precision_at_k, r.partial_error)
            ),
        )
        expected = 100 * self.expected_false_alarm_rate
        alarms = self._table(
            [
                f"Alarms, expecting {expected:.3g}%",
                "false alarms",
                "recall",
                "similarity",
                "seconds",
            ],
            _alarm_cells,
        )
        skipped = [f"{name} was skipped: {why}" for name, why in self.skipped.items()]
        notes = "\n".join(textwrap.fill(note, _WIDTH) for note in [self._footnote(), *skipped])
        return "\n\n".join([textwrap.fill(self._protocol(), _WIDTH), ranking, alarms, notes])

    def _table(self, headings: list[str], cells: Callable[[Result], Iterable[Cell]]) -> str:
        lines = [_line(*headings)]
        for name, result in self.results.items():
            values, intervals = zip(*cells(result), strict=True)
            lines += [_line(name, *values), _line("", *intervals)]
        return "\n".join(lines)

    def _protocol(self) -> str:
        start = f"Fitted to {self.n_train:,} normal rows, and" if self.n_train else "Scanned, and"
        rest = f" {self.n_unlabelled:,} rows have no label." if self.n_unlabelled else ""
        return (
            f"{start} judged on {self.n_anomalies:,} anomalies ({_listed(self.anomaly_labels)}) "
            f"and {self.n_normal:,} normal rows ({_listed(self.normal_labels)}).{rest}"
        )

    def _footnote(self) -> str:
        splits = f" over {self.n_splits:,} splits" if self.n_splits > 1 else ""
        return (
            f"Under each figure is its {100 * self.confidence:g}% interval, from "
            f"{self.n_resamples:,} bootstrap resamples{splits}. A lower partial error is better."
        )


def _alarm_cells(result: Result) -> list[Cell]:
    value, low, high = (100 * x for x in result.false_alarm_rate)
    return [
        (f"{value:.2f}%", f"{low:.2f}-{high:.2f}%"),
        _share(result.recall),
        _share(result.similarity),
        (f"{result.seconds:.2f}", ""),
    ]


def _share(estimate: Estimate) -> Cell:
    return f"{estimate.value:.3f}", f"{estimate.low:.3f}-{estimate.high:.3f}"


def _line(name: str, *cells: str) -> str:
    if len(name) > _NAME_WIDTH:
        return textwrap.fill(name, _WIDTH) + "\n" + _line("", *cells)
    return name.ljust(_NAME_WIDTH) + "".join(cell.rjust(_CELL_WIDTH) for cell in cells).rstrip()


def _listed(labels: list[str], most: int = 4) -> str:
    return ", ".join(labels[:most]) + (f" and {len(labels) - most} more" if labels[most:] else "")
