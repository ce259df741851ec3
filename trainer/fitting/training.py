"""Trains a model on a dataset. Whatever is fitted or searched happens here, so a fold repeats it all."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from edge.errors import UserError
from edge.model.card import Card, Floats
from edge.model.compiled import quickest_model
from edge.model.machine import Machine, Scaling, Shaping
from edge.model.numpy_model import NumpyModel
from trainer.dataset import Dataset, varies
from trainer.fitting import hazard
from trainer.fitting.confidence import fit_confidence
from trainer.fitting.problem import make_problem
from trainer.fitting.selection import select_inputs
from trainer.fitting.shaping import SHAPE_FROM_ROWS, first_shaping, without_ignored
from trainer.fitting.sizing import fit_sized
from trainer.fitting.tuning import Tuned, tune
from trainer.fitting.widths import fit_widths, wants_widths
from trainer.recipe import SMALL_ROWS, Recipe
from trainer.solvers.base import Problem

RBF_HEAD_START = 1.05  # the widths are fitted to an RBF with every row in view, so its loss looks too low


@dataclass(frozen=True)
class Fitted:
    """A tuned model, and the trials that led to it."""

    card: Card
    machine: Machine
    gamma: float
    rounds: list[tuple[Floats, Floats]]  # of the search: log10 of (γ, σ²) for each trial, and their losses

    @cached_property
    def model(self) -> NumpyModel:
        """The model, as a gateway would run it."""
        return quickest_model(self.card, self.machine)

    def trial_losses(self) -> Floats:
        """Return the loss of each trial of the search, in order. It is empty if nothing was searched."""
        return np.array([loss for _, losses in self.rounds for loss in losses])

    def describe(self, recipe: Recipe) -> dict[str, str]:
        """Return the method and the tuned parameters in words, for the origin on a model's card."""
        return {
            "method": f"{self._as_fitted(recipe).describe()}, seed {recipe.seed}",
            "tuned": f"gamma {self.gamma:.4g}, sigma2 {self.machine.kernel.sigma2:.4g}",
        }

    def problem(self, data: Dataset, recipe: Recipe) -> Problem:
        """Return the problem that the last search worked on."""
        scaled = Scaling(self.card.inputs)(data.rows_for(self.card))
        data = replace(data, inputs=self.card.inputs)
        return make_problem(data, self.machine.shaping(scaled), self._as_fitted(recipe))

    def _as_fitted(self, recipe: Recipe) -> Recipe:
        """Return the recipe with the kernel that was chosen, in place of `auto`."""
        return replace(recipe, kernel=self.machine.kernel.name)


def train(data: Dataset, recipe: Recipe, on_step: Callable[[], object] = lambda: None) -> Fitted:
    """Select, scale and shape the inputs, and tune and fit a model on them, with its probabilities."""
    kernels = _kernels_to_try(data, recipe)
    if kernels == ["monotone"]:
        data = _ignoring_opposed(data, drop=recipe.select != "all")
    varying = np.flatnonzero(varies(data.own_rows())).tolist()
    data = data.with_inputs(varying or [0])  # a model needs one input, even in a fold where none varies
    if recipe.select != "all":
        data = data.with_inputs(select_inputs(data, recipe))
    card = data.card()
    shaping, problem = _shaped(data, card, replace(recipe, kernel=kernels[0]), on_step)
    problems = {kernel: replace(problem, recipe=replace(recipe, kernel=kernel)) for kernel in kernels}
    tuned = min(map(tune, problems.values()), key=_fair_loss)
    try:
        machine, gamma, evidence = fit_sized(problems[tuned.kernel.name], tuned)
    except np.linalg.LinAlgError:
        raise UserError(
            f"the rows are too alike to solve with gamma {tuned.gamma:.3g}; give a smaller --gamma"
        ) from None
    machine = replace(machine, shaping=shaping)

    if evidence:
        card = structs.replace(card, confidence=fit_confidence(*evidence))
    if machine.kernel.name == "monotone":
        card = structs.replace(card, monotone=True)
    elif data.ordered:
        card = hazard.with_floors(card, machine, data)
    return Fitted(card, machine, gamma, tuned.rounds)


def _shaped(
    data: Dataset, card: Card, recipe: Recipe, on_step: Callable[[], object]
) -> tuple[Shaping, Problem]:
    """Return what is done to the scaled inputs before the kernel, and the problem of learning from the result."""
    scaled = Scaling(card.inputs)(data.rows)
    shaping = without_ignored(first_shaping(scaled, recipe), card.inputs)
    problem = replace(make_problem(data, shaping(scaled), recipe), on_step=on_step)
    if not wants_widths(recipe, len(scaled)):
        return shaping, problem
    shaping = fit_widths(problem, shaping, scaled)
    return shaping, replace(problem, features=shaping(scaled))


def _kernels_to_try(data: Dataset, recipe: Recipe) -> list[str]:
    """Return the recipe's kernel, or those that `auto` stands for with these rows."""
    has_sides = data.ordered and any(each.danger for each in data.inputs)
    if recipe.kernel == "monotone" and not has_sides:
        raise UserError("--kernel monotone needs --levels, and a channel with a dangerous side; see --danger")
    if recipe.kernel != "auto":
        return [recipe.kernel]
    if has_sides and recipe.can_be_monotone:
        return ["monotone"]
    # The laplacian is slower on a gateway, so it is tried only where the model is small and has no cap.
    is_small = SHAPE_FROM_ROWS <= len(data.rows) <= SMALL_ROWS and not recipe.max_vectors
    return ["rbf", "laplacian"] if is_small and recipe.is_exact_lssvm and recipe.shapes_inputs else ["rbf"]


def _ignoring_opposed(data: Dataset, drop: bool) -> Dataset:
    """Return the rows with each derived input that would break the proof marked as ignored, or dropped."""
    if drop:
        return data.with_inputs([at for at, each in enumerate(data.inputs) if each.name not in data.opposed])
    inputs = (
        structs.replace(each, ignored=True, danger=None) if each.name in data.opposed else each
        for each in data.inputs
    )
    return replace(data, inputs=tuple(inputs))


def _fair_loss(tuned: Tuned) -> float:
    return tuned.loss * (RBF_HEAD_START if tuned.kernel.name == "rbf" else 1)
