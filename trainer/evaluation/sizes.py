"""Fits smaller versions of a model, and measures the accuracy and the size of each."""

from dataclasses import dataclass, replace

import numpy as np

from edge.model import lssvm_file
from edge.model.machine import Machine, Shaping
from edge.model.numpy_model import NumpyModel
from trainer.dataset import Dataset
from trainer.fitting.sizing import solver_of_size, within_cap
from trainer.fitting.training import Fitted
from trainer.fitting.tuning import TUNING_ROWS
from trainer.recipe import Recipe
from trainer.solvers.base import Problem

SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
SCORED_ROWS = 20_000


@dataclass(frozen=True)
class SizedModel:
    """A model, the size of its .lssvm file, and its held-out accuracy."""

    model: NumpyModel
    size_bytes: int
    accuracy: float


def smaller_models(
    fitted: Fitted, trained_on: Dataset, held_out: Dataset, recipe: Recipe
) -> list[SizedModel]:
    """Refit with fewer vectors and the same γ and σ², and score each model, up to `fitted` itself.

    `fitted` must never have seen `held_out`.
    """
    problem = fitted.problem(trained_on, recipe).sample(TUNING_ROWS)
    full_count = len(fitted.machine.vectors)
    counts = {max(2, round(share * full_count)) for share in SHARES} - {full_count}
    machines = [_with_fewer_vectors(fitted, problem, count) for count in sorted(counts)]
    sample = held_out.subset(np.arange(0, len(held_out.rows), 1 + len(held_out.rows) // SCORED_ROWS))
    sized = []
    for machine in [*machines, fitted.machine]:
        model = NumpyModel(fitted.card, machine)
        classes, _ = model.classify_rows(sample.rows_for(fitted.card))
        accuracy = float(np.mean(classes == sample.classes))
        sized.append(SizedModel(model, len(lssvm_file.encode(fitted.card, machine)), accuracy))
    return sized


def _with_fewer_vectors(fitted: Fitted, problem: Problem, count: int) -> Machine:
    machine = fitted.machine
    if problem.recipe.is_exact_lssvm:
        smaller = solver_of_size(problem, count).fit(fitted.gamma, machine.kernel)
    else:
        capped = replace(problem, recipe=replace(problem.recipe, max_vectors=count))
        smaller = within_cap(replace(machine, shaping=Shaping()), capped)  # the features are already shaped
    return replace(smaller, shaping=machine.shaping)
