"""Makes the problem that a solver takes, from a dataset and a recipe."""

from dataclasses import replace

import numpy as np

from edge.model.card import Floats
from edge.model.proof import feature_sides
from trainer.dataset import Dataset
from trainer.folds import fold_numbers
from trainer.recipe import Recipe
from trainer.solvers.base import Problem
from trainer.solvers.coding import choose_coding

TUNING_BLOCKS = 8
LEAST_WEIGHT = 1e-9


def make_problem(data: Dataset, features: Floats, recipe: Recipe) -> Problem:
    """Return the problem of learning the dataset's classes or targets from `features`, its scaled rows."""
    blocks = None if data.groups is None else fold_numbers(data, TUNING_BLOCKS, recipe.seed)
    weights = np.ones(len(data.classes)) if data.weights is None else data.weights
    class_weights = _class_weights(data, weights, recipe)
    weights = weights * class_weights[data.classes]
    weights = np.maximum(weights / weights.mean(), LEAST_WEIGHT)
    problem = Problem(
        features, data.classes, choose_coding(data, recipe), weights, blocks, recipe, class_weights
    )
    return replace(problem, sides=feature_sides(data.inputs)) if recipe.kernel == "monotone" else problem


def _class_weights(data: Dataset, weights: Floats, recipe: Recipe) -> Floats:
    totals = np.bincount(data.classes, weights, minlength=len(data.labels))
    if isinstance(recipe.class_weight, str):  # "balanced"; a class with no rows must not come to seem common
        return 1 / np.where(totals > 0, totals, 1)
    if recipe.class_weight is None:
        return np.ones(len(totals))
    return np.maximum(np.asarray(recipe.class_weight, dtype=float), LEAST_WEIGHT)
