"""Choosing fewer channels. Candidates are judged by an RBF LS-SVM's exact held-out loss, which is quick."""

from dataclasses import replace

import numpy as np

from edge.model.card import Floats, Ints
from edge.model.machine import Scaling
from trainer.dataset import Dataset
from trainer.fitting.problem import make_problem
from trainer.fitting.shaping import first_shaping
from trainer.fitting.tuning import new_search
from trainer.recipe import Recipe
from trainer.solvers.lssvm import ExactLssvm

SELECTION_ROWS = 1000
SENSOR_COST = 0.1  # using every channel must lower the loss by about this share
SWARM_BUDGETS = 4
BUDGET = 30
SIZES_TRIED = 12
MI_TRIALS = [(0, 0), (1, -0.5), (1, 0), (2, 0.5), (2.5, 1.2)]  # log γ, and log σ² around the typical distance


def select_inputs(data: Dataset, recipe: Recipe) -> Ints:
    """Return the indices of the inputs to keep."""
    sample = np.random.default_rng(recipe.seed).permutation(len(data.rows))[:SELECTION_ROWS]
    data = data.subset(np.sort(sample))
    quick_recipe = replace(
        recipe,
        machine="lssvm",
        solver="exact",
        kernel="rbf",
        pca=None,
        max_vectors=None,
        sigma2=None,
        sigma2_range=None,
    )
    count = len(data.inputs)
    scaling = Scaling(data.card().inputs)
    scaled = scaling(data.rows)
    problem = make_problem(data, first_shaping(scaled, quick_recipe)(scaled), quick_recipe)
    least = min(recipe.pca or 1, count)

    def loss(kept: Ints, log_gamma: float, log_sigma2: float) -> float:
        part = replace(problem, features=problem.features[:, np.isin(scaling.source, kept)])
        kernel = part.kernel(part.typical_distance * 10**log_sigma2)
        return ExactLssvm(part).loss(10**log_gamma, kernel) * (1 + SENSOR_COST * len(kept) / count)

    if recipe.select == "mi":
        ranked = np.argsort(-_information(data, recipe.seed), kind="stable")
        sizes = np.unique(np.geomspace(least, count, SIZES_TRIED).round().astype(int))
        losses = [min(loss(ranked[:size], *trial) for trial in MI_TRIALS) for size in sizes]
        return np.sort(ranked[: sizes[np.argmin(losses)]])

    def chosen(point: Floats) -> Ints:
        """Return the inputs whose mark is over a half. A point is log γ, log σ², and a mark for each input."""
        marks = point[2:]
        size = max(least, int(np.sum(marks > 0.5)))
        return np.sort(np.argsort(-marks, kind="stable")[:size])

    bounds = [ExactLssvm.log_gamma, ExactLssvm.log_sigma2] + [(0.0, 1.0)] * count
    search = new_search(problem, bounds, SWARM_BUDGETS * (recipe.budget or BUDGET))
    best = search.minimise(lambda point: loss(chosen(point), *point[:2].tolist()))
    return chosen(best)


def _information(data: Dataset, seed: int) -> Floats:
    from sklearn.feature_selection import mutual_info_classif  # scikit-learn takes a second to import

    if np.bincount(data.classes).max() < 2:
        return np.zeros(len(data.inputs))
    categories = np.array([bool(channel.categories) for channel in data.inputs])
    return mutual_info_classif(data.rows, data.classes, discrete_features=categories, random_state=seed)
