"""Dividing rows into folds, so that no row is scored by a model that knew its neighbours."""

from collections.abc import Sequence

import numpy as np

from edge.model.card import Ints
from trainer.dataset import Dataset

FOLDS = 5
UNSEEN_SHARE = 0.9  # of the rows of a class


def fold_numbers(data: Dataset, count: int, seed: int) -> Ints:
    """Return each row's fold, from 0. With few rows or groups there are fewer than `count`."""
    random = np.random.default_rng(seed)
    if data.groups is None:
        return stratified_folds(data.classes, count, random)
    _, groups, sizes = np.unique(data.groups, return_inverse=True, return_counts=True)
    if data.in_time:
        fold_of = (np.cumsum(sizes) - sizes / 2) * count // len(groups)
    else:
        fold_of = np.empty(len(sizes))
        filled = np.zeros(count)
        for group in np.lexsort((random.random(len(sizes)), -sizes)):  # largest first, to the emptiest fold
            fold_of[group] = filled.argmin()
            filled[filled.argmin()] += sizes[group]
    _, without_empty_folds = np.unique(fold_of, return_inverse=True)
    return without_empty_folds[groups]


def unseen_classes(data: Dataset, held_out: Sequence[Ints]) -> Ints:
    """Return the classes of which one fold holds out all the rows, or so many that too few are left to learn."""
    rows = np.bincount(data.classes)
    in_folds = [np.bincount(data.classes[fold], minlength=len(rows)) for fold in held_out]
    return np.flatnonzero(np.max(in_folds, axis=0) > UNSEEN_SHARE * rows)


def rows_of_folds(data: Dataset, count: int, seed: int) -> list[Ints]:
    """Return the rows that each fold holds out."""
    numbers = fold_numbers(data, count, seed)
    return [np.flatnonzero(numbers == fold) for fold in range(numbers.max() + 1)]


def stratified_folds(classes: Ints, count: int, random: np.random.Generator) -> Ints:
    """Return each row's fold, with each class spread evenly. A class may have fewer rows than folds."""
    folds = np.empty_like(classes)
    shuffled_by_class = np.lexsort((random.random(len(classes)), classes))
    folds[shuffled_by_class] = np.arange(len(classes)) % count
    return folds
