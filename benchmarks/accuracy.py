"""Default SwarmLSSVM over the 21 UCI sets, beside a grid-searched SVC and a random forest.

python -m benchmarks.accuracy DATA_FOLDER [METHOD...]     (about 25 minutes, nearly all of it the SVC's)
"""

import sys
import time
import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.data import uci_sets
from trainer import SwarmLSSVM

FOLD_SEEDS = 0, 1, 2
BRIER_SETS = "australian", "forest_types", "glass", "pima", "sonar", "wdbc"
GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
METHODS = {
    "SwarmLSSVM": SwarmLSSVM(random_state=0),
    "SVC": make_pipeline(
        MinMaxScaler(), GridSearchCV(SVC(), GRID, cv=StratifiedKFold(5, shuffle=True, random_state=0))
    ),
    "Forest": RandomForestClassifier(300, random_state=0),
}


def held_out(method, rows, labels, seed):
    """Return the accuracy in per cent, the Brier score or NaN, and the CPU seconds for one fit."""
    right, squared_error, seconds = 0, 0.0, []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(rows, labels):
        start = time.process_time()
        method.fit(rows[train], labels[train])
        right += np.sum(method.predict(rows[test]) == labels[test])
        seconds.append(time.process_time() - start)
        probabilities = method.predict_proba(rows[test]) if hasattr(method, "predict_proba") else np.nan
        squared_error += np.square(probabilities - (labels[test, None] == method.classes_)).sum()
    return 100 * right / len(rows), squared_error / len(rows), np.mean(seconds)


def print_row(name, values, form):
    cells = ["" if np.isnan(value) else form.format(value) for value in values]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(folder, *names):
    names = names or tuple(METHODS)
    print(f"| Set | {' | '.join(names)} |")
    print("|---" * (1 + len(names)) + "|")
    results = {}  # by set: [figure, seed, method]
    for name, table in uci_sets(folder).items():
        with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
            found = [[held_out(METHODS[method], *table, seed) for seed in FOLD_SEEDS] for method in names]
        results[name] = np.transpose(found)
        print_row(name, results[name][0].mean(axis=0), "{:.1f}")
    accuracies, _, seconds = np.mean(list(results.values()), axis=0)
    print_row("**Mean**", accuracies.mean(axis=0), "**{:.2f}**")
    for seed, by_method in zip(FOLD_SEEDS, accuracies, strict=True):
        print_row(f"Fold seed {seed} alone", by_method, "{:.2f}")
    print_row(
        "Brier score on six sets", np.mean([results[name][1] for name in BRIER_SETS], axis=(0, 1)), "{:.3f}"
    )
    print_row("CPU seconds a fit", seconds.mean(axis=0), "{:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
