"""From a dataset to a tuned model. Whatever is fitted or searched happens here, so a fold repeats it all."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from edge.model.card import Card, Floats
from edge.model.lssvm_file import NumpyModel
from edge.model.machine import Machine, Scaling, Shaping
from trainer.dataset import Dataset, varies
from trainer.fitting import hazard
from trainer.fitting.problem import pose
from trainer.fitting.selection import select_inputs
from trainer.fitting.shaping import SHAPE_FROM_ROWS, first_shaping, with_widths
from trainer.fitting.tuning import solver_for, tune, within_cap
from trainer.recipe import Recipe
from trainer.solvers.base import Problem

# Of the quick first model, from which each input gets its width.
FIRST_BUDGET = 12
FIRST_EXACT_ROWS = 1500
FIRST_ROWS = 6000
FIRST_VECTORS = 128
WIDTH_ROUNDS = 2


@dataclass(frozen=True)
class Fitted:
    """A tuned model, and the trials that led to it."""

    card: Card
    machine: Machine
    gamma: float
    rounds: list[tuple[Floats, Floats]]  # of the search: log10 of (γ, σ²) for each trial, and their losses

    def model(self) -> NumpyModel:
        return NumpyModel(self.card, self.machine)

    def trial_losses(self) -> Floats:
        """Return the loss of each trial of the search, in order. It is empty if nothing was searched."""
        return np.array([loss for _, losses in self.rounds for loss in losses])

    def describe(self, recipe: Recipe) -> dict[str, str]:
        """Return the method and the tuned parameters in words, for the origin on a model's card."""
        return {
            "method": f"{recipe.describe()}, seed {recipe.seed}",
            "tuned": f"gamma {self.gamma:.4g}, sigma2 {self.machine.kernel.sigma2:.4g}",
        }

    def problem(self, data: Dataset, recipe: Recipe) -> Problem:
        """Return the problem that the last search worked on."""
        scaled = Scaling(self.card.inputs)(data.rows_for(self.card))
        return pose(data, self.machine.shaping(scaled), recipe)


def train(data: Dataset, recipe: Recipe, on_step: Callable[[], object] = lambda: None) -> Fitted:
    """Select, scale and shape the inputs, tune a model on them, and give an ordered one its level floors."""
    varying = np.flatnonzero(varies(data.own_rows())).tolist()
    data = data.with_inputs(varying or [0])  # a model needs one input, even in a fold where none varies
    if recipe.select != "all":
        data = data.with_inputs(select_inputs(data, recipe))
    card = data.card()
    scaled = Scaling(card.inputs)(data.rows)
    shaping = first_shaping(scaled, recipe)
    problem = replace(pose(data, shaping(scaled), recipe), on_step=on_step)
    if recipe.kernel == "rbf" and recipe.shapes_inputs and not recipe.pca and len(scaled) >= SHAPE_FROM_ROWS:
        shaping = _fit_widths(problem, shaping, scaled)
        problem = replace(problem, features=shaping(scaled))
    tuned = tune(problem)
    machine = replace(within_cap(tuned.machine, problem), shaping=shaping)
    if data.ordered:
        card = hazard.with_floors(card, machine, data)
    return Fitted(card, machine, tuned.gamma, tuned.rounds)


def _fit_widths(problem: Problem, shaping: Shaping, scaled: Floats) -> Shaping:
    """Return the shaping with a width for each input, from a quick exact LS-SVM, whatever the final machine."""
    cap = FIRST_VECTORS if len(scaled) > FIRST_EXACT_ROWS else None
    recipe = replace(problem.recipe, machine="lssvm", solver="exact", max_vectors=cap)
    problem = replace(problem, features=scaled, recipe=recipe).sample(FIRST_ROWS)
    scaled = problem.features
    problem = replace(problem, features=shaping(scaled))
    first = tune(problem, FIRST_BUDGET)
    machine = first.machine
    width = machine.kernel.sigma2 / problem.typical_distance
    for _ in range(WIDTH_ROUNDS - 1):
        shaping = with_widths(shaping, machine, problem.features)
        problem = replace(problem, features=shaping(scaled))
        machine = solver_for(problem).fit(first.gamma, problem.kernel(width * problem.typical_distance))
    return with_widths(shaping, machine, problem.features)
