"""Artificial bee colony: equations 14 to 16 of the gas monitoring paper.

The population counts food sources. Scouts search the whole box, as in the standard form, and not just the
span of the colony, which they could never leave.
"""

import numpy as np
from numpy.typing import NDArray

from trainer.searches.base import Plan, Steps
from trainer.searches.coefficients import Count
from trainer.searches.population import Indices, Population, first_population


def abc(plan: Plan, *, limit: Count = 20) -> Steps:
    """Run the colony. A source is abandoned after `limit` failed visits in a row."""
    sources = yield from first_population(plan)
    failures = np.zeros(plan.population, dtype=np.intp)
    while True:
        yield from _visit(plan, sources, sources.members, failures)  # employed bees
        yield from _visit(plan, sources, sources.roulette(plan.population), failures)  # onlookers
        abandoned = failures >= limit
        if abandoned.any():  # scouts
            failures[abandoned] = 0
            sources.points[abandoned] = plan.latin_hypercube(abandoned.sum())
            sources.losses[abandoned] = yield sources.points[abandoned]


def _visit(plan: Plan, sources: Population, visited: Indices, failures: NDArray[np.intp]) -> Steps:
    """Send a bee to each visited source. It steps along one axis, towards or away from another source."""
    difference = sources.points[visited] - sources.points[sources.others(visited)]
    axes = plan.random.integers(plan.dimensions, size=(len(visited), 1))
    on_axis = np.arange(plan.dimensions) == axes
    steps = on_axis * difference * plan.random.uniform(-1, 1, (len(visited), 1))
    points = sources.moved(visited, steps)
    losses = yield points
    # One at a time, because several onlookers may choose the same source.
    for source, point, loss in zip(visited, points, losses, strict=True):
        if loss < sources.losses[source]:
            sources.points[source] = point
            sources.losses[source] = loss
            failures[source] = 0
        else:
            failures[source] += 1
