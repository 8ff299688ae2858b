"""Find the petrol samples with added alcohol from their near-infrared spectra.

Usage: python examples/octane.py octane.csv

The file has one spectrum a row, in columns V1, V2 and so on. Its `outlier` column marks the
adulterated samples, and is read only to check the result.
"""

import sys

import numpy as np
import polars as pl

import hullwatch as hw


def main(path: str) -> None:
    table = pl.read_csv(path)
    spectra = table.select(r"^V\d+$")
    # Absorbances share one unit, so the wavelengths are not standardised.
    model = hw.FADALARA(scale=False, n_basis=25, contaminated=True).fit(spectra)
    worst_first = np.argsort(-model.training_scores_)
    print(f"{len(spectra)} spectra of {spectra.width} points, numbered from 1")
    print("archetypoids:", numbered(model.support_))
    print("set aside by cleaning:", numbered(model.cleaned_))
    print("found:", numbered(model.outliers_))
    uncleaned = hw.FADALARA(scale=False, n_basis=25, clean=False).fit(spectra)
    print("found by the robust loss alone:", numbered(uncleaned.outliers_))
    print("adulterated:", numbered(np.flatnonzero(table["outlier"])))
    print(f"highest residuals (the fence is {model.fence_:.3f}):")
    for row in worst_first[:8]:
        print(f"{row + 1:4} {model.training_scores_[row]:.3f}")


def numbered(rows: np.ndarray) -> str:
    return ", ".join(map(str, np.sort(rows) + 1)) or "none"


if __name__ == "__main__":
    main(sys.argv[1])
