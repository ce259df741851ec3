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
    accuracies, times = {}, {}
    for name in SETS:
        data = read_uci(folder, name)
        pairs = [zip(*(_measure(data, options) for options in pair), strict=True) for pair in PAIRS.values()]
        accuracies[name], times[name] = zip(*pairs, strict=True)
    yield table("Accuracy", accuracies, PAIRS, mean=True)
    yield table("CPU ms a fit", times, PAIRS, digits=0, mean=True)


def _measure(data, options):
    start = time.process_time()
    accuracy = nested_accuracy(data, **options)
    return accuracy, 1000 * (time.process_time() - start) / FOLDS.n_splits
