"""Dividing rows into folds, so that no row is scored by a model that knew its neighbours."""

import numpy as np

from edge.model.card import Ints
from trainer.dataset import Dataset


def fold_numbers(data: Dataset, count: int, seed: int) -> Ints:
    """Each row's fold, from 0. With few rows or groups there are fewer than `count`."""
    random = np.random.default_rng(seed)
    if data.groups is None:
        return stratified_folds(data.classes, count, random)
    _, groups, sizes = np.unique(data.groups, return_inverse=True, return_counts=True)
    if data.in_time:
        fold_of = (np.cumsum(sizes) - sizes / 2) * count // len(groups)
    else:
        fold_of, filled = np.empty(len(sizes)), np.zeros(count)
        for group in np.lexsort((random.random(len(sizes)), -sizes)):  # largest first, to the emptiest fold
            fold_of[group] = filled.argmin()
            filled[filled.argmin()] += sizes[group]
    return np.unique(fold_of, return_inverse=True)[1][groups]


def stratified_folds(classes: Ints, count: int, random: np.random.Generator) -> Ints:
    """Each class is dealt out like cards, so one with fewer rows than folds is no trouble."""
    folds = np.empty_like(classes)
    folds[np.lexsort((random.random(len(classes)), classes))] = np.arange(len(classes)) % count
    return folds
