"""Tell gas sand from brine sand and shale by Vp/Vs and Poisson's ratio, as Katz et al. do.

    python examples/gas_sand.py qsiwell2_frm_facies.csv.gz

The file is well 2 of Avseth, Mukerji and Mavko's Quantitative Seismic Interpretation. Its gas is
MODELLED, NOT MEASURED: the *_FRMG logs are the well's sands after fluid substitution. So each gas
record has a twin in brine or oil, and real gas sands need not be this easy or this hard to find.
"""

import argparse

import polars as pl

import hullwatch as hw

BRINE_SAND, GAS_SAND, SHALE = 1, 3, 4


def records(path: str) -> pl.DataFrame:
    """The measured brine sands and shales, and the modelled gas sands."""
    logs = hw.read_table(path).frame
    rock = pl.when(pl.col("LFC") == SHALE).then(pl.lit("shale")).otherwise(pl.lit("brine sand"))
    regular = logs.filter(pl.col("LFC").cast(int).is_in([BRINE_SAND, SHALE]))
    gas = logs.filter(pl.col("LFC_G") == GAS_SAND)
    both = pl.concat(
        [
            regular.select(rock=rock, vp_vs="VPVS"),
            gas.select(rock=pl.lit("gas sand"), vp_vs="VPVS_FRMG"),
        ]
    )
    squared = pl.col("vp_vs") ** 2
    return both.with_columns(poisson=(squared - 2) / (2 * (squared - 1)))


def compare(table: pl.DataFrame, n_train: int, n_runs: int, rate: float) -> hw.Evaluation:
    """Each run draws its own training records, and resamples the rest to test on."""
    return hw.evaluate(
        table,
        "rock",
        {
            "distance": hw.CenterDistance(),
            "sparsity": hw.KNN(n_neighbors=3, method="mean"),
            "divergence": hw.Divergence(),  # told that gas lowers both numbers
            # Left to find that out, from whichever test records the sparsity flags.
            "adaptive divergence": hw.AdaptiveDivergence(flag_rate=rate, significance=1),
        },
        anomaly="gas sand",
        train_size=n_train,
        n_splits=n_runs,
        n_resamples=n_runs,
        confidence=0.8,
        false_alarm_rate=rate,
        threshold_rule="quantile",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", help="the well logs")
    parser.add_argument("--train", type=int, default=20, help="training records in each run")
    parser.add_argument("--runs", type=int, default=200, help="Katz et al. take 1000")
    parser.add_argument("--rate", type=float, default=0.15, help="the expected false-alarm rate")
    arguments = parser.parse_args()
    print("The gas sand is modelled by fluid substitution, not measured.\n")
    print(compare(records(arguments.path), arguments.train, arguments.runs, arguments.rate))


if __name__ == "__main__":
    main()
