"""A baseline: the cell centres of the finest even grid that the budget covers, then random points."""

from math import prod

import numpy as np

from trainer.searches.base import Plan, Steps
from trainer.searches.random import random


def grid(plan: Plan) -> Steps:
    """Try each cell of the grid, and then random points."""
    sides = _sides(plan)
    cells = prod(sides)
    strides = np.cumprod([1, *sides[:-1]])
    for start in range(0, cells, plan.population):
        numbers = np.arange(start, min(start + plan.population, cells))[:, None]
        yield (numbers // strides % sides + 0.5) / sides
    yield from random(plan)


def _sides(plan: Plan) -> list[int]:
    """Return how many cells each axis gets. One that the budget cannot split gets 1, and stays at its middle."""
    sides = [int(plan.budget ** (1 / plan.dimensions))] * plan.dimensions
    for axis, side in enumerate(sides):
        if prod(sides) // side * (side + 1) <= plan.budget:
            sides[axis] += 1
    return sides
