"""Default SwarmLSSVM over the 21 UCI sets, beside a grid-searched SVC and a random forest.

python -m benchmarks.accuracy DATA_FOLDER     (about 8 minutes, nearly all of it the SVC's)
"""

import sys
import time
import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.data import uci_sets
from trainer import SwarmLSSVM

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}
METHODS = {
    "SwarmLSSVM": SwarmLSSVM(random_state=0),
    "SVC": make_pipeline(MinMaxScaler(), GridSearchCV(SVC(), GRID, cv=FOLDS)),
    "Forest": RandomForestClassifier(300, random_state=0),
}


def accuracy_and_seconds(method, rows, labels):
    """Return the held-out accuracy in per cent, and the CPU seconds for one fit."""
    start = time.process_time()
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=UserWarning):
        answers = cross_val_predict(method, rows, labels, cv=FOLDS)
    return 100 * np.mean(answers == labels), (time.process_time() - start) / FOLDS.n_splits


def print_row(name, cells):
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def main(folder):
    print_row("Set", METHODS)
    print("|---" * (1 + len(METHODS)) + "|")
    results = []
    for name, (rows, labels) in uci_sets(folder).items():
        results.append([accuracy_and_seconds(method, rows, labels) for method in METHODS.values()])
        print_row(name, [f"{accuracy:.1f}" for accuracy, _ in results[-1]])
    accuracies, seconds = np.mean(results, axis=0).T
    print_row("**Mean**", [f"**{accuracy:.2f}**" for accuracy in accuracies])
    print_row("CPU seconds a fit", [f"{value:.3f}" for value in seconds])


if __name__ == "__main__":
    main(sys.argv[1])
