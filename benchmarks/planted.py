"""Plant faults in real tables: is the row caught, and does its reason name the column first?"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import hullwatch as hw

EACH = 50
Edit = tuple[str, object, set[str]]  # a column, its new value, and the names that count as right


def misspelt(word: str, rng: np.random.Generator) -> str:
    at = rng.integers(len(word))
    return word[:at] + rng.choice([c for c in ascii_lowercase if c != word[at]]) + word[at + 1 :]


def faults(table: pl.DataFrame, rng: np.random.Generator) -> dict[str, Callable[[dict], Edit]]:
    numbers = [c.name for c in table if c.dtype.is_numeric() and c.n_unique() > 45]
    words = [c.name for c in table if c.dtype == pl.String]
    full = [c.name for c in table if not c.null_count()]
    ranks = table.select(pl.col(numbers).rank()).drop_nulls().to_numpy()
    related = np.argwhere(np.abs(np.corrcoef(ranks.T) - np.eye(len(numbers))) > 0.65)

    def other_end(name: str, by: str, row: dict) -> float:
        """An ordinary value, from the end of the column that the rest of the row speaks against."""
        high = (row[by] or 0) < table[by].median()
        rising = table.select(pl.corr(name, by, method="spearman")).item() > 0
        return table[name].quantile(0.95 if high == rising else 0.05)

    def spike(row: dict) -> Edit:
        column = table[str(rng.choice(numbers))]
        return column.name, column.max() + 3 * column.std(), {column.name}

    def relation(row: dict) -> Edit:
        name, partner = (numbers[j] for j in related[rng.integers(len(related))])
        # With only two columns in a relation, nothing can tell which of them is the wrong one.
        return name, other_end(name, partner, row), {name, partner} if len(related) == 2 else {name}

    def wrong_for_category(row: dict) -> Edit:
        name = str(rng.choice(["age", "motor_UPDRS", "total_UPDRS"]))
        return name, other_end(name, name, row), {name}

    def new_category(row: dict) -> Edit:
        name = str(rng.choice(words))
        return name, "".join(rng.choice(list(ascii_lowercase), 7)), {name}

    def misspelling(row: dict) -> Edit:
        return "sex", misspelt(row["sex"], rng), {"sex"}

    def empty(row: dict) -> Edit:
        name = str(rng.choice(full))
        return name, None, {name}

    def constant(row: dict) -> Edit:
        return "rate", 0.21, {"rate"}

    kinds = [spike, relation, new_category, empty, constant]
    kinds += [wrong_for_category, misspelling] if "subject#" in table.columns else []
    return {kind.__name__.replace("_", " "): kind for kind in kinds}


def tables(folder: Path) -> Iterator[tuple[str, pl.DataFrame]]:
    """Both get a constant column, and the patients' codes are spelled out as words."""
    rate = pl.lit(0.2).alias("rate")
    yield "credit", hw.read_table(folder / "business/credit.csv").frame.with_columns(rate)
    voices = hw.read_table(folder / "parkinsons/parkinsons_updrs.csv.gz").frame
    sex = pl.col("sex").replace_strict({0: "male", 1: "female"})
    yield (
        "parkinsons",
        voices.with_columns(rate, sex, pl.format("patient {}", "subject#").alias("subject#")),
    )


def plant(
    table: pl.DataFrame, rows: np.ndarray, fault: Callable[[dict], Edit]
) -> tuple[pl.DataFrame, list[set[str]]]:
    records, causes = table.to_dicts(), []
    for row in rows:
        name, records[row][name], right = fault(records[row])
        causes.append(right)
    return pl.DataFrame(records, infer_schema_length=None), causes


def named_first(reasons: list[str], causes: list[set[str]]) -> float:
    return np.mean(
        [r.partition(" is ")[0] in right for r, right in zip(reasons, causes, strict=True)]
    )


def typo_auroc(table: pl.DataFrame, rng: np.random.Generator) -> float:
    records, planted = table.to_dicts(), rng.random(len(table)) < 0.02
    for row in np.flatnonzero(planted):
        name = rng.choice([name for name, cell in records[row].items() if cell])
        records[row][name] = misspelt(records[row][name], rng)
    return roc_auc_score(planted, hw.scan(pl.DataFrame(records)).scores)


def main(folder: Path) -> None:
    rng, totals = np.random.default_rng(0), []
    print(
        f"{'':32}{'fitted: flagged':>16}{'named':>7}{'scan: flagged':>15}{'top 2%':>8}{'named':>7}"
    )
    for name, table in tables(folder):
        table = table.sample(fraction=1, shuffle=True, seed=0)
        half = len(table) // 2
        model = hw.AutoDetector().fit(table[:half])
        for kind, fault in faults(table, rng).items():
            rows = half + rng.choice(half, EACH, replace=False)
            faulty, causes = plant(table, rows, fault)
            found = hw.scan(faulty)
            figures = [
                model.is_anomaly(faulty[rows]).mean(),
                named_first(model.explain(faulty[rows]), causes),
                found.anomalies[rows].mean(),
                np.mean(found.scores[rows] > np.quantile(found.scores, 0.98)),
                named_first(found.explain(rows), causes),
            ]
            totals.append(figures)
            print(
                f"{name + ', ' + kind:32}"
                + "{:16.0%}{:7.0%}{:15.0%}{:8.0%}{:7.0%}".format(*figures)
            )
    print(f"{'mean':32}" + "{:16.1%}{:7.1%}{:15.1%}{:8.1%}{:7.1%}".format(*np.mean(totals, axis=0)))

    for file in ("business/credit.csv", "nsl_kdd/train_20percent.csv.gz", "business/sales.csv.gz"):
        words = hw.read_table(folder / file).frame.select(pl.col(pl.String))
        print(f"typos in the text columns of {file}: AUROC {typo_auroc(words, rng):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
