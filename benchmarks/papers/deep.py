"""The first paper's Table 15: its LS-SVMs beside a CNN and an LSTM."""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks.data import read_set
from benchmarks.papers.gas_monitoring import RUNS, draw_holdouts, nested_by_search, tuned_on_test_rows
from benchmarks.papers.markdown import table
from benchmarks.papers.protocol import FOLDS, LabelledRows, percent_right, read_uci

# The paper gives no population or iterations for this table.
POPULATION = 4
ITERATIONS = 25
DRIFT_ITERATIONS = 4

FILTERS = 64
EPOCHS = 40
NETWORK_RUNS = 3
DRIFT_FILTERS = 16  # the paper has 512
DRIFT_EPOCHS = 5  # the paper has 200
SEQUENCE_ROWS = 5

DRIFT_VECTORS = 256
DRIFT_TRAINING_SHARE = 0.7
DRIFT_FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)

# Training rows, then the published accuracies of the three LS-SVMs and the CNN.
SMALL_SETS = {
    "heart": (180, (86.7, 86.2, 86.0), 85.19),
    "wine": (124, (99.8, 99.4, 99.2), 99.3),
    "zoo": (70, (98.77, 98.25, 96.93), 98.39),
}
# The nearest files to the paper's two drift sets, and its LS-SVMs', CNN's and LSTM's accuracies.
DRIFT_SETS = {
    "raw": ("drift_raw_8_batches", (99.65, 98.92, 98.06), 99.42, None),
    "standardised": ("drift_all_zscored_per_batch", (99.80, 99.79, 99.48), 99.69, 99.75),
}


def small_sets(folder):
    """Yield the part of Table 15 for Heart, Wine and Zoo."""
    from benchmarks.papers.networks import cnn  # late, as the other parts run without PyTorch

    rows = {}
    for name, (train_rows, by_lssvm, by_cnn) in SMALL_SETS.items():
        data = read_uci(folder, name)
        tuned = tuned_on_test_rows(draw_holdouts(data, train_rows, RUNS), POPULATION, ITERATIONS)
        rows[f"{name}, PSO / ABC / GA"] = (by_lssvm, tuned, nested_by_search(data))
        splits = [data.split(train_rows, seed) for seed in range(NETWORK_RUNS)]
        rows[f"{name}, CNN"] = (by_cnn, *_network_accuracies(data, splits, FOLDS, cnn, FILTERS, EPOCHS))
    yield table("Table 15, small sets", rows)


def drift_sets(folder):
    """Yield the part of Table 15 for the gas sensor drift sets."""
    from benchmarks.papers.networks import Lstm, cnn

    def network(data, build, size):
        splits = [data.split(DRIFT_TRAINING_SHARE, seed=0)]
        return _network_accuracies(data, splits, DRIFT_FOLDS, build, size, DRIFT_EPOCHS)

    rows = {}
    for name, (stem, by_lssvm, by_cnn, by_lstm) in DRIFT_SETS.items():
        path = folder / "gas" / f"{stem}.csv.gz"
        data = LabelledRows.of(*read_set(path))
        holdouts = draw_holdouts(data, DRIFT_TRAINING_SHARE, 1, max_vectors=DRIFT_VECTORS)
        rows[f"{name}, PSO / ABC / GA"] = (
            by_lssvm,
            tuned_on_test_rows(holdouts, POPULATION, DRIFT_ITERATIONS),
            nested_by_search(data, folds=DRIFT_FOLDS, max_vectors=DRIFT_VECTORS),
        )
        rows[f"{name}, CNN"] = (by_cnn, *network(data, cnn, DRIFT_FILTERS))
        if by_lstm:
            batches = pd.read_csv(path, usecols=["batch"])["batch"].to_numpy()
            sequences = _sequences(data, batches)
            rows[f"{name}, LSTM"] = (by_lstm, *network(sequences, Lstm, data.rows.shape[1]))
    yield table("Table 15, drift sets", rows)


def _network_accuracies(data, splits, folds, build, size, epochs):
    """Return a network's accuracy on the paper's splits, and by folds.

    Nothing is tuned, so the folds need no inner ones.
    """
    from benchmarks.papers.networks import fit_and_predict

    def accuracy(pairs):
        classes = []
        predicted = []
        for seed, (train, test) in enumerate(pairs):
            classes.append(test.classes)
            predicted.append(fit_and_predict(build, size, epochs, train, test, seed))
        return percent_right(np.concatenate(classes), np.concatenate(predicted))

    return accuracy(splits), accuracy(data.folds(folds))


def _sequences(data, batches):
    """Return sequences of consecutive rows of one gas and batch. No row is in two sequences."""
    groups = pd.Series(data.classes).groupby([batches, data.classes])
    blocks = []
    for rows in groups.indices.values():
        usable = len(rows) - len(rows) % SEQUENCE_ROWS
        blocks.append(rows[:usable].reshape(-1, SEQUENCE_ROWS))
    indices = np.vstack(blocks)
    return LabelledRows(data.rows[indices], data.classes[indices[:, 0]])
