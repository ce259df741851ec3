"""From a dataset to a tuned model. Whatever is fitted or searched happens here, so a fold repeats it all."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from edge.model.card import Card, Floats
from edge.model.machine import Machine, Shaping
from edge.model.numpy_model import NumpyModel
from edge.model.scaling import Scaling
from trainer.dataset import Dataset, varies
from trainer.fitting import hazard
from trainer.fitting.problem import pose
from trainer.fitting.selection import select_inputs
from trainer.fitting.shaping import SHAPE_FROM_ROWS, first_shaping, with_widths
from trainer.fitting.tuning import solver_for, tune, within_cap
from trainer.recipe import Recipe
from trainer.solvers.base import Problem

SCOUTING_BUDGET = 12
SCOUTING_EXACT_ROWS, SCOUTING_ROWS, SCOUTING_VECTORS = 1500, 6000, 128
WIDTH_ROUNDS = 2


@dataclass(frozen=True)
class Fitted:
    card: Card
    machine: Machine
    gamma: float
    rounds: list[tuple[Floats, Floats]]  # of the search: log10 of (γ, σ²) for each trial, and their losses

    def model(self) -> NumpyModel:
        return NumpyModel(self.card, self.machine)

    def describe(self, recipe: Recipe) -> dict[str, str]:
        """Return the method and the tuned parameters in words, for the origin on a model's card."""
        return {
            "method": f"{recipe.describe()}, seed {recipe.seed}",
            "tuned": f"gamma {self.gamma:.4g}, sigma2 {self.machine.kernel.sigma2:.4g}",
        }

    def problem(self, data: Dataset, recipe: Recipe) -> Problem:
        """What the last search worked on."""
        return pose(data, self.machine.shaping(Scaling(self.card.inputs)(data.rows_for(self.card))), recipe)


def train(data: Dataset, recipe: Recipe, on_step: Callable[[], object] = lambda: None) -> Fitted:
    data = data.with_inputs(np.flatnonzero(varies(data.own_rows())).tolist() or [0])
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
    return Fitted(
        hazard.with_floors(card, machine, data) if data.ordered else card, machine, tuned.gamma, tuned.rounds
    )


def _fit_widths(problem: Problem, shaping: Shaping, scaled: Floats) -> Shaping:
    """From a quick exact LS-SVM, whatever the final machine."""
    cap = SCOUTING_VECTORS if len(scaled) > SCOUTING_EXACT_ROWS else None
    recipe = replace(problem.recipe, machine="lssvm", solver="exact", max_vectors=cap)
    problem = replace(problem, features=scaled, recipe=recipe).sample(SCOUTING_ROWS)
    scaled, problem = problem.features, replace(problem, features=shaping(problem.features))
    scout = tune(problem, SCOUTING_BUDGET)
    machine, width = scout.machine, scout.machine.kernel.sigma2 / problem.typical_distance
    for _ in range(WIDTH_ROUNDS - 1):
        shaping = with_widths(shaping, machine, problem.features)
        problem = replace(problem, features=shaping(scaled))
        machine = solver_for(problem).fit(scout.gamma, problem.kernel(width * problem.typical_distance))
    return with_widths(shaping, machine, problem.features)
