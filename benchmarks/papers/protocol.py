"""The papers' ways of scoring, and ours. Theirs may tune on test rows, so they stay out of the trainer."""

from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.preprocessing import MinMaxScaler

from benchmarks.data import read_set
from trainer import SwarmLSSVM
from trainer.dataset import Dataset
from trainer.fitting.problem import pose
from trainer.fitting.tuning import solver_for
from trainer.recipe import Recipe
from trainer.searches import strategy
from trainer.searches.base import Search

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


class LabelledRows(NamedTuple):
    rows: np.ndarray
    classes: np.ndarray  # from 0, in the labels' sorted order

    @classmethod
    def of(cls, rows, labels):
        return cls(rows, np.unique(labels, return_inverse=True)[1])

    def take(self, indices):
        return LabelledRows(self.rows[indices], self.classes[indices])

    def split(self, train_rows, seed):
        """The papers give their splits' sizes but not the rows, so each run draws its own."""
        everything = np.arange(len(self.rows))
        parts = train_test_split(everything, train_size=train_rows, stratify=self.classes, random_state=seed)
        return tuple(map(self.take, parts))

    def folds(self):
        return [(self.take(train), self.take(test)) for train, test in FOLDS.split(*self)]


def read_uci(folder, name):
    return LabelledRows.of(*read_set(folder / "uci" / f"{name}.csv"))


class Holdout:
    """One split with plain min/max scaling. Its solver keeps the distances from one trial to the next."""

    def __init__(self, train, test, ordered=False, **options):
        scaler = MinMaxScaler().fit(train.rows)
        self.train, self.test = (
            LabelledRows(scaler.transform(rows), classes) for rows, classes in (train, test)
        )
        labels = tuple(map(str, range(train.classes.max() + 1)))
        options = {"multiclass": "auto" if ordered else "ovo", **options}
        recipe = Recipe(plain=True, class_weight=None, **options)
        self.solver = solver_for(pose(Dataset((), *self.train, labels, ordered), self.train.rows, recipe))

    def predict(self, rows, gamma, sigma2=1.0):
        machine = self.solver.fit(gamma, self.solver.problem.kernel(sigma2))
        return machine.rule(machine.scores(rows))

    def test_accuracy(self, *parameters):
        return percent_right(self.test.classes, self.predict(self.test.rows, *parameters))

    def training_accuracy(self, *parameters):
        return percent_right(self.train.classes, self.predict(self.train.rows, *parameters))


class CrossValidation:
    """Five holdouts that share their parameters, which is how LIBSVM's tools score a C-SVM."""

    def __init__(self, data):
        self.holdouts = [Holdout(*fold, machine="svm") for fold in data.folds()]
        self.classes = np.concatenate([holdout.test.classes for holdout in self.holdouts])

    def predict(self, *parameters):
        return np.concatenate([holdout.predict(holdout.test.rows, *parameters) for holdout in self.holdouts])

    def accuracy(self, *parameters):
        return percent_right(self.classes, self.predict(*parameters))


def best_point(accuracy, bounds, search, population, iterations, seed):
    """The point with the highest accuracy, which is every paper's fitness."""
    accuracy = cache(accuracy)  # a swarm that has settled repeats itself
    swarm = Search(strategy(search), bounds, population=population, budget=population * iterations, seed=seed)
    while not swarm.done:
        accuracies = np.array([accuracy(*point) for point in swarm.ask().tolist()])
        swarm.tell(-accuracies)
        if accuracies.max() == 100:  # nothing later could replace it
            break
    return swarm.best()[0]


def tune_svm(data, ranges, *swarm):
    """C and σ², by five folds of `data`, on logarithmic axes."""
    validation = CrossValidation(data)
    return 2 ** best_point(lambda *logs: validation.accuracy(*np.exp2(logs)), np.log2(ranges), *swarm)


def nested_predictions(data, folds=FOLDS, **options):
    return cross_val_predict(SwarmLSSVM(random_state=0, **options), *data, cv=folds)


def nested_accuracy(data, folds=FOLDS, **options):
    return percent_right(data.classes, nested_predictions(data, folds, **options))


def percent_right(classes, predicted):
    return 100 * float(np.mean(classes == predicted))
