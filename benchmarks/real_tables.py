"""The default on raw, mixed tables with labels: network connections and sales reports."""

import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from peers import RANKERS, rank
from sklearn.metrics import roc_auc_score

import hullwatch as hw


def connections(folder: Path) -> None:
    table = hw.read_table(folder / "nsl_kdd/train_20percent.csv.gz").frame
    attack, raw = (table["x41"] != "normal").to_numpy(), table.drop("x41", "x42")
    normal = np.random.default_rng(0).permutation(np.flatnonzero(~attack))
    train = normal[: len(normal) // 2]
    test = np.setdiff1d(np.arange(len(table)), train)
    model = hw.AutoDetector().fit(raw[train])
    scores = model.anomaly_score(raw[test])
    alarms = model.flag(scores)[~attack[test]].mean()
    print(f"NSL-KDD hullwatch {roc_auc_score(attack[test], scores):.4f}; false alarms {alarms:.2%}")
    one_hot = raw.to_dummies(pl.selectors.string()).to_numpy().astype(float)
    for peer in RANKERS:
        scores = rank(peer, one_hot[train], one_hot[test])
        print(f"NSL-KDD {peer} {roc_auc_score(attack[test], scores):.4f}")


def sales(folder: Path) -> None:
    table = hw.read_table(folder / "business/sales.csv.gz")
    found, label = hw.scan(table, ignore=["Insp"]), table.frame["Insp"].to_numpy()
    inspected = label != "unkn"
    auroc = roc_auc_score(label[inspected] == "fraud", found.scores[inspected])
    print(f"sales: {found.summary()} AUROC of fraud against ok {auroc:.3f}")
    print("  flagged:", dict(Counter(label[found.anomalies])))
    for row, reason in found.top(5).select("row", "reason").iter_rows():
        print(f"  {row} ({label[row]}): {reason}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sales(Path(sys.argv[1]))
    connections(Path(sys.argv[1]))
