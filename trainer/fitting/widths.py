"""Giving each input a kernel width of its own, by how much a quick first model changes along it."""

from dataclasses import replace

import numpy as np

from edge.model.card import Floats
from edge.model.machine import Machine, Shaping
from trainer.fitting.shaping import SHAPE_FROM_ROWS
from trainer.fitting.sizing import solver_of_size
from trainer.fitting.tuning import tune
from trainer.recipe import EXACT_ROWS, SMALL_ROWS, Recipe
from trainer.solvers.base import Problem

# Of the quick first model, from which each input gets its width.
FIRST_BUDGET = 12
FIRST_ROWS = 6000
FIRST_VECTORS = 128
WIDTH_ROUNDS = 2
GRADIENT_ROWS = 2000
LEAST_GAIN = 1e-3


def wants_widths(recipe: Recipe, rows: int) -> bool:
    """Say whether each input should get a kernel width of its own."""
    has_distances = recipe.kernel in ("rbf", "laplacian") and not recipe.pca
    return has_distances and recipe.shapes_inputs and rows >= SHAPE_FROM_ROWS


def fit_widths(problem: Problem, shaping: Shaping, scaled: Floats) -> Shaping:
    """Return the shaping with a width for each input, from a quick exact LS-SVM, whatever the final machine."""
    cap = FIRST_VECTORS if len(scaled) > EXACT_ROWS else None
    recipe = replace(problem.recipe, machine="lssvm", solver="exact", kernel="rbf", max_vectors=cap)
    problem = replace(problem, features=scaled, recipe=recipe).sample(FIRST_ROWS if cap else SMALL_ROWS)
    scaled = problem.features
    problem = replace(problem, features=shaping(scaled))
    first = tune(problem, FIRST_BUDGET)
    machine = solver_of_size(problem, cap).fit(first.gamma, first.kernel)
    width = machine.kernel.sigma2 / problem.typical_distance
    for _ in range(WIDTH_ROUNDS - 1):
        shaping = _with_widths(shaping, machine, problem.features)
        problem = replace(problem, features=shaping(scaled))
        machine = solver_of_size(problem, cap).fit(
            first.gamma, problem.kernel(width * problem.typical_distance)
        )
    return _with_widths(shaping, machine, problem.features)


def _with_widths(shaping: Shaping, machine: Machine, features: Floats) -> Shaping:
    """Stretch the inputs that the fitted RBF function changes along, and shrink the rest.

    Its gradient at x is proportional to Σ α K(x, s) (s - x). The fourth root keeps the step modest.
    """
    sample = features[:: 1 + len(features) // GRADIENT_ROWS]
    kernel = np.asfortranarray(machine.kernel(sample, machine.vectors))
    energy = np.zeros(features.shape[1])
    for alpha in machine.alpha.T:
        used = np.flatnonzero(alpha)  # a pair of classes uses few of the vectors
        pulls = kernel[:, used] * alpha[used]
        gradient = pulls @ machine.vectors[used] - pulls.sum(axis=1, keepdims=True) * sample
        energy += np.square(gradient).mean(axis=0)
    if not energy.max() > 0:
        return shaping
    gains = np.maximum((energy / energy.max()) ** 0.25, LEAST_GAIN)
    if shaping.gains is not None:
        gains = shaping.gains * gains
    return replace(shaping, gains=gains)
