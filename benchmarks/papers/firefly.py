"""The firefly paper's Tables 2 to 4: three C-SVMs on ten two-class sets, by five folds."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import matthews_corrcoef
from sklearn.model_selection import cross_validate

from benchmarks.papers.markdown import table
from benchmarks.papers.protocol import (
    FOLDS,
    CrossValidation,
    LabelledRows,
    best_point,
    percent_right,
    read_uci,
    tune_svm,
)
from trainer import SwarmLSSVM

MOST_ROWS = 300
POPULATION = 20
FIREFLY_ITERATIONS = 200
LIBSVM_ITERATIONS = 5  # the paper has 200 for PSO too
# Its kernel is exp(-g d²) on inputs from -1 to 1, so our σ² is 1 / 4g, with g from 2⁻⁵ to 2⁵.
RANGES = [(2.0**-15, 2.0**15), (2.0**-7, 2.0**3)]

# CCR and MCC for firefly, PSO and grid; then CCR and features kept for firefly and PSO with selection.
PUBLISHED = {
    "spectf": ((84.27, 80.19, 80.19), (0.5104, 0.4453, 0.4592), (85.89, 82.34), (18, 22.6)),
    "wdbc": ((98.44, 97.54, 97.54), (0.9663, 0.9475, 0.9598), (98.44, 98.44), (14, 13.4)),
    "heart": ((86.75, 86.75, 85.25), (0.9962, 0.9242, 0.9019), (86.75, 87.51), (8, 8.6)),
    "german_credit": ((77.60, 75.33, 76.34), (0.4981, 0.3977, 0.4721), (79.34, 75.33), (12, 14.3)),
    "sonar": ((93.46, 92.69, 89.23), (0.8488, 0.8358, 0.7865), (95.23, 91.31), (20, 32.7)),
    "pima": ((77.87, 76.34, 72.25), (0.5580, 0.5258, 0.4206), (78.83, 77.87), (5, 5.4)),
    "australian": ((88.63, 84.34, 83.76), (0.7707, 0.6417, 0.6734), (89.43, 84.34), (8, 8.6)),
    "bupa": ((75.36, 73.22, 69.86), (0.4967, 0.4529, 0.3869), (75.36, 74.76), (4, 5.2)),
    "ionosphere": ((96.87, 95.21, 94.35), (0.9374, 0.9032, 0.8863), (97.98, 95.21), (12, 17.6)),
    "breast_cancer_original": ((97.60, 96.62, 95.52), (0.9462, 0.9242, 0.9019), (98.67, 98.67), (6, 6.7)),
}


class Score(NamedTuple):
    """The paper's three measures of one method on one set."""

    ccr: float  # correct classification rate, in per cent
    mcc: float  # Matthews correlation coefficient
    features: float  # how many were kept

    @classmethod
    def of(cls, classes, predicted, features):
        return cls(percent_right(classes, predicted), matthews_corrcoef(classes, predicted), features)


def tables(folder):
    """Yield Tables 2 and 3, with all features, and Table 4, with selected ones."""
    ccr = {}
    mcc = {}
    selected_ccr = {}
    kept = {}
    for name, published in PUBLISHED.items():
        data = read_uci(folder, name)
        if len(data.rows) > MOST_ROWS:
            data, _ = data.split(MOST_ROWS, seed=0)
        # Each has the scores by the paper's protocol, and then those by nested folds.
        whole = (
            [_papers_firefly(data), _tuned_on_folds(data, "pso"), _tuned_on_folds(data, "grid")],
            [_in_folds(data, solver="firefly"), _in_folds(data), _in_folds(data, search="grid")],
        )
        selected = (
            [_papers_firefly(data, select="mi"), _selected_on_folds(data)],
            [_in_folds(data, solver="firefly", select="mi"), _in_folds(data, select="swarm")],
        )
        ccr[name] = (published[0], *_columns(whole, "ccr"))
        mcc[name] = (published[1], *_columns(whole, "mcc"))
        selected_ccr[name] = (published[2], *_columns(selected, "ccr"))
        kept[name] = (published[3], *_columns(selected, "features"))
    yield table("Table 2, CCR: firefly / PSO / grid", ccr, mean=True)
    yield table("Table 3, MCC: firefly / PSO / grid", mcc, digits=2, mean=True)
    yield table("Table 4, CCR: firefly with MI / PSO", selected_ccr, mean=True)
    yield table("Table 4, features kept", kept, mean=True)


def _columns(columns, measure):
    return [[getattr(score, measure) for score in column] for column in columns]


def _in_folds(data, **options):
    """Score a C-SVM that is tuned inside each fold."""
    model = SwarmLSSVM(machine="svm", kernel="rbf", random_state=0, **options)
    folds = cross_validate(model, *data, cv=FOLDS, return_estimator=True, return_indices=True)
    fitted = folds["estimator"]
    tests = folds["indices"]["test"]
    predicted = [fit.predict(data.rows[test]) for fit, test in zip(fitted, tests, strict=True)]
    features = np.mean([len(fit.selected_) for fit in fitted])
    return Score.of(data.classes[np.concatenate(tests)], np.concatenate(predicted), features)


def _papers_firefly(data, **options):
    """Score the paper's firefly solver. Its fitness comes from the training rows alone."""
    swarm = {"population": POPULATION, "budget": POPULATION * FIREFLY_ITERATIONS}
    ranges = {"gamma_range": RANGES[0], "sigma2_range": RANGES[1]}
    return _in_folds(data, solver="firefly", plain=True, **swarm, **ranges, **options)


def _tuned_on_folds(data, search):
    """Score a C-SVM on the same folds that chose its C and σ², as the paper names no inner folds."""
    return _score(data, tune_svm(data, RANGES, search, POPULATION, LIBSVM_ITERATIONS, seed=0))


def _selected_on_folds(data):
    """Score a C-SVM on the same folds that chose its features, C and σ².

    A particle is log C, log σ² and a weight for each feature. Those of 0.5 or more are kept, or else the highest.
    """

    def score(*point):
        weights = np.array(point[2:])
        kept = weights >= min(0.5, weights.max())
        return _score(LabelledRows(data.rows[:, kept], data.classes), np.exp2(point[:2]))

    weight_bounds = [(0, 1) for _ in range(data.rows.shape[1])]
    bounds = [*np.log2(RANGES), *weight_bounds]
    best = best_point(lambda *point: score(*point).ccr, bounds, "pso", POPULATION, LIBSVM_ITERATIONS, seed=0)
    return score(*best)


def _score(data, parameters):
    validation = CrossValidation(data)
    return Score.of(validation.classes, validation.predict(*parameters), data.rows.shape[1])
