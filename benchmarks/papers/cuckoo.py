"""The cuckoo paper's Table 3: a C-SVM tuned by a GA, by PSO, and by cuckoo search followed by PSO."""

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from benchmarks.papers.firefly import RANGES  # the paper gives none of its own
from benchmarks.papers.markdown import table
from benchmarks.papers.protocol import Holdout, nested_predictions, percent_right, read_uci, tune_svm

RUNS = 2
POPULATION = 20
ITERATIONS = 8  # the paper has 100 iterations
SEARCHES = ("ga", "pso", "cs-pso")
MEASURES = ("training accuracy", "test accuracy", "precision", "recall", "F-measure")
# Training rows, then each search's measures.
SETS = {
    "heart": (
        190,
        [(85.79, 80, 76.09, 87.5, 81.4), (86, 80, 76.09, 87.5, 81.4), (100, 85, 81.82, 90, 85.71)],
    ),
    "breast_cancer_original": (
        549,
        [(99.82, 90, 92.08, 62, 74.1), (97.45, 90, 88.99, 64.67, 74.9), (98.36, 91.33, 91.43, 64, 75.29)],
    ),
}


def tables(folder):
    """Yield Table 3, with a row for each set and measure."""
    rows = {}
    for name, (train_rows, published) in SETS.items():
        data = read_uci(folder, name)
        holdouts = [Holdout(*data.split(train_rows, seed), machine="svm") for seed in range(RUNS)]
        by_protocol = []
        by_folds = []
        for search in SEARCHES:
            runs = [_run(holdout, search, seed) for seed, holdout in enumerate(holdouts)]
            by_protocol.append(np.mean(runs, axis=0))
            predicted = nested_predictions(data, machine="svm", search=search)
            by_folds.append(_measures(data.classes, predicted))
        # Nested folds have no training accuracy.
        columns = np.transpose(published), np.transpose(by_protocol), [None, *np.transpose(by_folds)]
        for measure, *cells in zip(MEASURES, *columns, strict=True):
            rows[f"{name}, {measure}"] = cells
    yield table("Table 3: GA / PSO / CS-PSO", rows)


def _run(holdout, search, seed):
    """Tune on the training rows, and return each of MEASURES."""
    parameters = tune_svm(holdout.train, RANGES, search, POPULATION, ITERATIONS, seed)
    predicted = holdout.predict(holdout.test.rows, *parameters)
    return holdout.training_accuracy(*parameters), *_measures(holdout.test.classes, predicted)


def _measures(classes, predicted):
    """Return the accuracy, precision, recall and F-measure, in per cent.

    The second class, which is the disease in both sets, is the positive one.
    """
    shares = precision_recall_fscore_support(classes, predicted, average="binary")[:3]
    return percent_right(classes, predicted), *(100 * share for share in shares)
