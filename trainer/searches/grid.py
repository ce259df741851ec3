"""A baseline: the cell centres of the finest even grid that the budget covers, then random points."""

from math import prod

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.random import random


def grid(plan: Plan) -> Steps:
    sides = _sides(plan)
    cells, strides = prod(sides), np.cumprod([1, *sides[:-1]])
    for start in range(0, cells, plan.population):
        numbers = np.arange(start, min(start + plan.population, cells))[:, None]
        yield (numbers // strides % sides + 0.5) / sides
    yield from random(plan)


def _sides(plan: Plan) -> list[int]:
    """Cells along each axis. Axes that the budget cannot split get one, and so stay at their middle."""
    sides = [int(plan.budget ** (1 / plan.dimensions))] * plan.dimensions
    for axis, side in enumerate(sides):
        if prod(sides) // side * (side + 1) <= plan.budget:
            sides[axis] += 1
    return sides
