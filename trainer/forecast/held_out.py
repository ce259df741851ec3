"""Computes held-out forecasts for the training moments, each from a fit that did not see its block of time."""

from dataclasses import replace

import numpy as np

from edge.model.card import Floats
from edge.model.compiled import quickest_model
from trainer.fitting.training import Fitted
from trainer.forecast.examples import Examples
from trainer.recipe import Recipe
from trainer.solvers.reduced import ReducedLssvm

BLOCKS = 8
MOST_MOMENTS = 20_000  # in each fit, so that a long log costs little more than one pass over it


def held_out_forecast(part: Examples, fitted: Fitted, recipe: Recipe, progress: bool = False) -> Floats:
    """Return a forecast for each moment of `part`, which `fitted` was trained on.

    Nothing is searched again: each block's fit keeps the vectors, the kernel and γ, and finds only α and b.
    """
    data = part.dataset()
    machine = fitted.machine
    forecast = np.empty(len(part.times))
    for rows in np.array_split(np.arange(len(part.times)), BLOCKS):
        block = slice(rows[0], rows[-1] + 1)
        others = part.apart_from(block)
        others = others[:: 1 + len(others) // MOST_MOMENTS]
        solver = ReducedLssvm(fitted.problem(data.subset(others), recipe), machine.vectors)
        refitted = replace(solver.fit(fitted.gamma, machine.kernel), shaping=machine.shaping)
        forecast[block] = part.subset(block).forecast_by(quickest_model(fitted.card, refitted), progress)
    return forecast
