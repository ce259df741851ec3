"""The public data sets, from a folder that the caller names. docs/accuracy.md says what it holds."""

from pathlib import Path

import pandas as pd


def read_set(path):
    """Return a set's rows and labels. Text columns become dummies, and an empty cell gets its column's median."""
    table = pd.read_csv(path).drop(columns=["split", "batch"], errors="ignore")
    labels = table.pop("label").to_numpy()
    table = pd.get_dummies(table).astype(float)
    return table.fillna(table.median()).to_numpy(), labels


def uci_sets(folder):
    """Return the rows and labels of every UCI set, by name."""
    return {path.stem: read_set(path) for path in sorted(Path(folder, "uci").glob("*.csv"))}
