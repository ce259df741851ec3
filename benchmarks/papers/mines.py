"""The first paper's Tables 19 and 20, on its two mine tables, which are in examples/."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneOut

from benchmarks.papers.gas_monitoring import RUNS, grid_accuracy, nested_by_search, tuned_on_test_rows
from benchmarks.papers.markdown import table
from benchmarks.papers.protocol import Holdout, LabelledRows, nested_accuracy

EXAMPLES = Path(__file__).parents[2] / "examples"
POPULATION = 4
OUTBURST_ITERATIONS = 25
GAS_ITERATIONS = 50
DEFAULT_GAMMA = 10
DEFAULT_WIDTHS = (10, 0.2)
GAS_BEST = {"gamma": 9.56945, "sigma2": 3.13043}  # from the paper's longest PSO run
GAS_COLUMNS = ("Published", "Trained on the first ten", "Trained on the last ten", "Nested folds")
LEAVE_ONE_OUT = {"folds": LeaveOneOut(), "multiclass": "ovo"}


def tables(_folder=None):
    """Yield Tables 19 and 20."""
    yield table("Table 19: outburst risk", outburst_rows())
    yield table("Table 20: gas and environment", gas_rows(), GAS_COLUMNS)


def outburst_rows():
    """Return the rows of Table 19. Its holdout trains on the first twelve samples."""
    data = read_mine("outburst_risk")
    holdout = Holdout(data.take(slice(12)), data.take(slice(12, None)))
    return _rows(
        data, [holdout], OUTBURST_ITERATIONS, by_swarm=(100, 100, 100), by_grid=100, by_default=(100, 83.3)
    )


def gas_rows():
    """Return the rows of Table 20."""
    data = read_mine("gas_environment")
    holdouts = both_halves(data)
    rows = _rows(data, holdouts, GAS_ITERATIONS, by_swarm=(87.5, 86.25, 75), by_grid=80, by_default=(70, 70))
    rows["γ = 9.57, σ² = 3.13"] = (
        90,
        *(holdout.test_accuracy(*GAS_BEST.values()) for holdout in holdouts),
        nested_accuracy(data, **GAS_BEST, **LEAVE_ONE_OUT),
    )
    rows["PSO / ABC / GA, ordered levels"] = (
        None,
        *(_tuned(holdout, GAS_ITERATIONS) for holdout in both_halves(data, ordered=True)),
        nested_by_search(data, "auto", folds=LeaveOneOut(), levels=np.unique(data.classes)),
    )
    return rows


def read_mine(name):
    """Return a mine's table, with its rows in the order in which the paper prints them."""
    cells = pd.read_csv(EXAMPLES / f"{name}.csv", index_col="Number")
    return LabelledRows.of(cells.iloc[:, :-1].to_numpy(float), cells.iloc[:, -1].to_numpy())


def both_halves(data, ordered=False):
    """Return holdouts that train on the first ten rows and on the last ten. The paper does not say which it used."""
    first, last = data.take(slice(10)), data.take(slice(10, None))
    return [Holdout(first, last, ordered), Holdout(last, first, ordered)]


def _rows(data, holdouts, iterations, by_swarm, by_grid, by_default):
    """Return the rows that both tables have. The `by_` arguments are the published accuracies."""
    return {
        "PSO / ABC / GA": (
            by_swarm,
            *(_tuned(holdout, iterations) for holdout in holdouts),
            nested_by_search(data, **LEAVE_ONE_OUT),
        ),
        "Cross-validation": (
            by_grid,
            *map(grid_accuracy, holdouts),
            nested_accuracy(data, search="grid", **LEAVE_ONE_OUT),
        ),
        "γ = 10, σ² = 10 / 0.2": (
            by_default,
            *(
                [holdout.test_accuracy(DEFAULT_GAMMA, width) for width in DEFAULT_WIDTHS]
                for holdout in holdouts
            ),
            [
                nested_accuracy(data, gamma=DEFAULT_GAMMA, sigma2=width, **LEAVE_ONE_OUT)
                for width in DEFAULT_WIDTHS
            ],
        ),
    }


def _tuned(holdout, iterations):
    """Return each search's mean accuracy over runs that differ only in their seed."""
    return tuned_on_test_rows([holdout] * RUNS, POPULATION, iterations)
