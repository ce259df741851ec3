"""What a smaller model would cost in accuracy, and save in bytes and time."""

from dataclasses import dataclass, replace

import numpy as np

from edge.model import lssvm_file
from edge.model.machine import Shaping
from edge.model.numpy_model import NumpyModel
from trainer.dataset import Dataset
from trainer.fitting.training import Fitted
from trainer.fitting.tuning import TUNING_ROWS, within_cap
from trainer.recipe import Recipe
from trainer.solvers.reduced import ReducedLssvm, centres

SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
SCORED_ROWS = 20_000


@dataclass(frozen=True)
class SizedModel:
    model: NumpyModel
    size_bytes: int
    accuracy: float


def smaller_models(
    fitted: Fitted, trained_on: Dataset, held_out: Dataset, recipe: Recipe
) -> list[SizedModel]:
    """With its γ and σ², from the fewest vectors up to `fitted` itself. It never saw `held_out`."""
    problem, machine = fitted.problem(trained_on, recipe).sample(TUNING_ROWS), fitted.machine
    machines = []
    for count in sorted(
        {max(2, round(share * len(machine.vectors))) for share in SHARES} - {len(machine.vectors)}
    ):
        if recipe.is_exact_lssvm:
            smaller = ReducedLssvm(problem, centres(problem, count)).fit(fitted.gamma, machine.kernel)
        else:
            plain = replace(machine, shaping=Shaping())
            smaller = within_cap(plain, replace(problem, recipe=replace(recipe, max_vectors=count)))
        machines.append(replace(smaller, shaping=machine.shaping))
    held_out = held_out.subset(np.arange(0, len(held_out.rows), 1 + len(held_out.rows) // SCORED_ROWS))
    sized = []
    for each in [*machines, machine]:
        model = NumpyModel(fitted.card, each)
        accuracy = float(np.mean(model.classify_rows(held_out.rows_for(fitted.card))[0] == held_out.classes))
        sized.append(SizedModel(model, len(lssvm_file.encode(fitted.card, each)), accuracy))
    return sized
