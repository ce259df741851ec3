"""The papers' ways of scoring, and ours. Theirs may tune on test rows, so they stay out of the trainer."""

from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.preprocessing import MinMaxScaler

from benchmarks.data import read_set
from trainer import SwarmLSSVM
from trainer.dataset import Dataset
from trainer.fitting.problem import make_problem
from trainer.fitting.tuning import solver_for
from trainer.recipe import Recipe
from trainer.searches import strategy
from trainer.searches.base import Search

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


class LabelledRows(NamedTuple):
    """Rows of inputs, and the class of each."""

    rows: np.ndarray
    classes: np.ndarray  # from 0, in the labels' sorted order

    @classmethod
    def of(cls, rows, labels):
        """Return the rows with their labels turned into class numbers."""
        return cls(rows, np.unique(labels, return_inverse=True)[1])

    def take(self, indices):
        return LabelledRows(self.rows[indices], self.classes[indices])

    def split(self, train_rows, seed):
        """Return a training part and a test part, drawn at random with the same share of each class.

        The papers give their splits' sizes but not the rows, so each run draws its own.
        """
        everything = np.arange(len(self.rows))
        train, test = train_test_split(
            everything, train_size=train_rows, stratify=self.classes, random_state=seed
        )
        return self.take(train), self.take(test)

    def folds(self, splitter=FOLDS):
        """Return the training part and the test part of each fold."""
        return [(self.take(train), self.take(test)) for train, test in splitter.split(*self)]


def read_uci(folder, name):
    """Read one UCI set from the data folder."""
    return LabelledRows.of(*read_set(folder / "uci" / f"{name}.csv"))


class Holdout:
    """One split with plain min/max scaling. Its solver keeps the distances from one trial to the next."""

    def __init__(self, train, test, ordered=False, **options):
        scaler = MinMaxScaler().fit(train.rows)
        self.train = LabelledRows(scaler.transform(train.rows), train.classes)
        self.test = LabelledRows(scaler.transform(test.rows), test.classes)
        labels = tuple(map(str, range(train.classes.max() + 1)))
        options = {"kernel": "rbf", "multiclass": "auto" if ordered else "ovo", **options}
        recipe = Recipe(plain=True, class_weight=None, **options)
        dataset = Dataset((), self.train.rows, self.train.classes, labels, ordered)
        self.solver = solver_for(make_problem(dataset, self.train.rows, recipe))

    def predict(self, rows, gamma, sigma2=1.0):
        """Fit the training rows with these parameters, and return the classes of the scaled `rows`."""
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
        """Return the class of each held-out row, in the order of `self.classes`."""
        return np.concatenate([holdout.predict(holdout.test.rows, *parameters) for holdout in self.holdouts])

    def accuracy(self, *parameters):
        return percent_right(self.classes, self.predict(*parameters))


def best_point(accuracy, bounds, search, population, iterations, seed, **coefficients):
    """Search for the point with the highest accuracy, which is every paper's fitness, and return it."""
    accuracy = cache(accuracy)  # a swarm that has settled repeats itself
    method = strategy(search, **coefficients)
    swarm = Search(method, bounds, population=population, budget=population * iterations, seed=seed)
    while not swarm.done:
        accuracies = np.array([accuracy(*point) for point in swarm.ask().tolist()])
        swarm.tell(-accuracies)
        if accuracies.max() == 100:  # nothing later could replace it
            break
    return swarm.best()[0]


def tune_svm(data, ranges, search, population, iterations, seed):
    """Return the C and σ² that score best over five folds of `data`. The axes are logarithmic."""
    validation = CrossValidation(data)

    def accuracy(*logs):
        return validation.accuracy(*np.exp2(logs))

    return 2 ** best_point(accuracy, np.log2(ranges), search, population, iterations, seed)


def nested_predictions(data, folds=FOLDS, kernel="rbf", **options):
    """Return each row's class from a model that was tuned and fitted without that row's fold."""
    return cross_val_predict(SwarmLSSVM(kernel=kernel, random_state=0, **options), *data, cv=folds)


def nested_accuracy(data, folds=FOLDS, **options):
    """Return the accuracy of `nested_predictions`, in per cent."""
    return percent_right(data.classes, nested_predictions(data, folds, **options))


def percent_right(classes, predicted):
    return 100 * float(np.mean(classes == predicted))
