"""From a dataset and a recipe to the problem that a solver takes."""

import numpy as np

from edge.model.card import Floats
from trainer.dataset import Dataset
from trainer.folds import fold_numbers
from trainer.recipe import Recipe
from trainer.solvers.base import Problem
from trainer.solvers.coding import choose_coding

TUNING_BLOCKS = 8


def pose(data: Dataset, features: Floats, recipe: Recipe) -> Problem:
    """Return the problem of learning the dataset's classes or targets from `features`, its scaled rows."""
    blocks = None if data.groups is None else fold_numbers(data, TUNING_BLOCKS, recipe.seed)
    return Problem(
        features, data.classes, choose_coding(data, recipe), _weights(data, recipe), blocks, recipe
    )


def _weights(data: Dataset, recipe: Recipe) -> Floats:
    weights = np.ones(len(data.classes)) if data.weights is None else data.weights
    if isinstance(recipe.class_weight, str):  # "balanced"
        weights = weights / np.bincount(data.classes, weights)[data.classes]
    elif recipe.class_weight is not None:
        weights = weights * np.asarray(recipe.class_weight, dtype=float)[data.classes]
    return np.maximum(weights / weights.mean(), 1e-9)
