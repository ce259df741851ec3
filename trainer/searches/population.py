"""What the searches share: a population that remembers its losses."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.model.card import Floats
from trainer.searches.base import Plan

Indices = NDArray[np.intp]  # of members


@dataclass
class Population:
    """A point in the unit cube for each member, and its loss."""

    plan: Plan
    points: Floats
    losses: Floats

    @property
    def members(self) -> Indices:
        return np.arange(len(self.points))

    @property
    def best_point(self) -> Floats:
        return self.points[self.losses.argmin()]

    def ranking(self) -> Indices:
        """Return the members, the best first."""
        return self.losses.argsort(kind="stable")

    def others(self, members: Indices) -> Indices:
        """Return, for each of these members, a random one that is not itself."""
        size = len(self.points)
        return (members + self.plan.random.integers(1, size, len(members))) % size

    def roulette(self, count: int) -> Indices:
        """Draw members in proportion to their fitness: equations 11 and 15 of the gas monitoring paper."""
        size = np.minimum(np.abs(self.losses), 1e100)  # finite, so that a wheel of failures still turns
        fitness = np.where(self.losses < 0, 1 + size, 1 / (1 + size))
        return self.plan.random.choice(self.members, count, p=fitness / fitness.sum())

    def moved(self, members: Indices, steps: Floats) -> Floats:
        """Return where the steps would take these members, inside the cube.

        A step that goes nowhere would waste an evaluation, so it lands at random.
        """
        points = np.abs(self.points[members] + steps) % 2
        points = np.minimum(points, 2 - points)  # bounce, since stopping at a wall would revisit it
        stuck = (points == self.points[members]).all(axis=1)
        points[stuck] = self.plan.random.random((stuck.sum(), self.plan.dimensions))
        return points

    def keep_better(self, points: Floats, losses: Floats) -> None:
        """Take one new point for each member, and move the members whose new point is better."""
        better = losses < self.losses
        self.points[better] = points[better]
        self.losses[better] = losses[better]


def first_population(plan: Plan) -> Generator[Floats, Floats, Population]:
    """Score a Latin hypercube, and return it. Use it as `swarm = yield from first_population(plan)`."""
    points = plan.latin_hypercube(plan.population)
    losses = yield points
    return Population(plan, points.copy(), losses)
