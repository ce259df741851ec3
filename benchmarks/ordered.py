"""The monotone kernel beside the plain RBF on ordered tables: accuracy, size, and falls in level.

python -m benchmarks.ordered DATA_FOLDER     (about a minute)
"""

import runpy
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from edge import load_model
from tests.support import EXAMPLES, worsened
from trainer import export_model

WORSENINGS = 1_000_000


def tables(data, folder):
    """Yield each table's name, its rows with the label last, its levels, and the sides that are not the usual."""
    yield "Gas", pd.read_csv(EXAMPLES / "gas_environment.csv"), [1, 2, 3, 4, 5], {}
    outburst = pd.read_csv(EXAMPLES / "outburst_risk.csv").drop(columns="Number")
    yield "Outburst", outburst, ["No", "Yes"], high(outburst) | {"Ruggedness coefficient": "low"}
    heating = runpy.run_path(str(EXAMPLES / "heating" / "simulate.py"))
    heating["main"](folder)
    yield "Simulated heating", pd.read_csv(folder / "simulated-table.csv"), list(heating["STAGES"]), {}
    knowledge, pima, cancer = (
        pd.read_csv(data / "uci" / f"{name}.csv").drop(columns="split", errors="ignore").dropna()
        for name in ("user_knowledge", "pima", "breast_cancer_original")
    )
    yield "user_knowledge", knowledge, ["Very Low", "Low", "Middle", "High"], high(knowledge)
    yield "pima", pima, [0, 1], high(pima.drop(columns=pima.columns[2:5]))
    yield "breast_cancer_original", cancer, [2, 4], high(cancer)


def simulated_tables():
    """Yield two tables that are graded by their worst channel. In the second, one of those has no declared side."""
    rows = pd.DataFrame(np.random.default_rng(0).random((300, 4)), columns=list("abcd"))
    table = rows.assign(label=np.digitize(rows[["a", "b", "c"]].max(axis=1), [0.6, 0.85]))
    yield "Simulated: the worst channel decides", table, [0, 1, 2], high(table)
    worst = np.max([rows.a, rows.b, 1.5 * rows.c * rows.d], axis=0)
    table = rows.assign(label=np.digitize(worst, [0.6, 0.85]))
    yield (
        "Simulated: a product with a channel that has no side",
        table,
        [0, 1, 2],
        dict.fromkeys("abc", "high"),
    )


def high(table):
    return dict.fromkeys(table.columns[:-1], "high")


def falls(path):
    """Return in how many random worsenings the level falls. A row with no class has no level."""
    model = load_model(path)
    before, after = (model.classify_rows(rows)[0] for rows in worsened(model.card, WORSENINGS, seed=0))
    return int(np.sum((after >= 0) & (after < before)))


def measure(folder, table, levels, danger, kernel):
    """Return the held-out accuracy in per cent, the vectors, and the falls in the worse of the two formats."""
    path = folder / "table.csv"
    table.to_csv(path, index=False)
    options = {"label": table.columns[-1], "levels": levels, "danger": danger, "kernel": kernel}
    result = export_model(path, output=folder / "model", **options)
    fallen = max(falls(result.lssvm_path), falls(result.onnx_path))
    return 100 * result.scores.accuracy, len(result.model.machine.vectors), fallen


def show(folder, name, *table):
    """Print one row of the results, and return its two accuracies."""
    ours, rbf = (measure(folder, *table, kernel) for kernel in ("auto", "rbf"))
    print(
        f"| {name} | {ours[0]:.1f} | {rbf[0]:.1f} | {ours[1]} | {rbf[1]} | {ours[2]:,} | {rbf[2]:,} |",
        flush=True,
    )
    return ours[0], rbf[0]


def main(data):
    print("| Table | Monotone, % | RBF, % | Vectors | RBF's | Falls | RBF's |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours, rbf = np.mean([show(folder, *table) for table in tables(Path(data), folder)], axis=0)
        print(f"| **Mean of these six** | **{ours:.1f}** | **{rbf:.1f}** | | | | |")
        for table in simulated_tables():
            show(folder, *table)


if __name__ == "__main__":
    main(sys.argv[1])
