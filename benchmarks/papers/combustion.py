"""The second paper's Table 4: a C-SVM on Wine and Iris, tuned by adaptive PSO on the training rows."""

import numpy as np

from benchmarks.papers.markdown import table
from benchmarks.papers.protocol import Holdout, nested_accuracy, read_uci, tune_svm

RUNS = 3
POPULATION = 40
ITERATIONS = 8  # the paper has 100 iterations
# Its kernel is exp(-d²/2σ²), with σ from 0.01 to 1000.
RANGES = [(0.1, 1000), (2 * 0.01**2, 2 * 1000**2)]
# Training rows, then the published C, σ, and accuracies on the training and test rows.
SETS = {"wine": (89, 68.94, 0.01, (96.85, 95.34)), "iris": (75, 100, 0.01, (97.80, 98.10))}


def tables(folder):
    """Yield Table 4, and the test accuracy of the published C and σ under two readings of the kernel."""
    tuned = {}
    as_printed = {}
    for name, (train_rows, penalty, sigma, published) in SETS.items():
        data = read_uci(folder, name)
        holdouts = [Holdout(*data.split(train_rows, seed), machine="svm") for seed in range(RUNS)]
        runs = [_run(holdout, seed) for seed, holdout in enumerate(holdouts)]
        tuned[name] = (published, np.mean(runs, axis=0), nested_accuracy(data, machine="svm", search="apso"))
        as_printed[name] = [
            np.mean([holdout.test_accuracy(penalty, sigma2) for holdout in holdouts])
            for sigma2 in (2 * sigma**2, 1 / sigma)
        ]
    yield table("Table 4: training / test rows", tuned)
    yield table("Test rows, with the published C and σ", as_printed, ("exp(−d²/2σ²)", "exp(−σd²)"))


def _run(holdout, seed):
    """Tune on the training rows, and return the training accuracy and the test accuracy."""
    parameters = tune_svm(holdout.train, RANGES, "apso", POPULATION, ITERATIONS, seed)
    return holdout.training_accuracy(*parameters), holdout.test_accuracy(*parameters)
