"""The two solvers that search for the multipliers, against the exact ones."""

import time

from benchmarks.papers.markdown import table
from benchmarks.papers.protocol import FOLDS, nested_accuracy, read_uci

SETS = ("heart", "sonar", "ionosphere", "wine", "pima")
FIXED = {"gamma": 1000, "sigma2": 2 * 0.15}  # the second paper's, whose kernel is exp(-d²/2σ²)
PAIRS = {
    "LS-SVM, tuned: exact / `apso`": ({}, {"solver": "apso"}),
    "LS-SVM, fixed: exact / `apso`": (FIXED, {**FIXED, "solver": "apso"}),
    "C-SVM: libsvm / `firefly`": ({"machine": "svm"}, {"machine": "svm", "solver": "firefly"}),
}


def tables(folder):
    """Yield a table of accuracies, and one of the times to fit."""
    accuracies = {name: [] for name in SETS}
    times = {name: [] for name in SETS}
    for name in SETS:
        data = read_uci(folder, name)
        for exact_options, search_options in PAIRS.values():
            exact_accuracy, exact_ms = _measure(data, exact_options)
            search_accuracy, search_ms = _measure(data, search_options)
            accuracies[name].append((exact_accuracy, search_accuracy))
            times[name].append((exact_ms, search_ms))
    yield table("Accuracy", accuracies, PAIRS, mean=True)
    yield table("CPU ms a fit", times, PAIRS, digits=0, mean=True)


def _measure(data, options):
    """Return the accuracy by nested folds, and the CPU milliseconds of one fit."""
    start = time.process_time()
    accuracy = nested_accuracy(data, **options)
    return accuracy, 1000 * (time.process_time() - start) / FOLDS.n_splits
