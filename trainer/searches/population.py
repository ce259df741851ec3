"""What the searches share: a population that remembers its losses."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.model.card import Floats
from trainer.searches.base import Plan

Indices = NDArray[np.intp]


@dataclass
class Population:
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
        """Best first."""
        return self.losses.argsort(kind="stable")

    def others(self, members: Indices) -> Indices:
        """For each member, a random one that is not itself."""
        size = len(self.points)
        return (members + self.plan.random.integers(1, size, len(members))) % size

    def roulette(self, count: int) -> Indices:
        """Members drawn in proportion to fitness: equations 11 and 15 of the gas monitoring paper."""
        size = np.minimum(np.abs(self.losses), 1e100)  # finite, so that a wheel of failures still turns
        fitness = np.where(self.losses < 0, 1 + size, 1 / (1 + size))
        return self.plan.random.choice(self.members, count, p=fitness / fitness.sum())

    def moved(self, members: Indices, steps: Floats) -> Floats:
        """Where the steps lead. One that goes nowhere would waste an evaluation, so it lands at random."""
        points = np.abs(self.points[members] + steps) % 2
        points = np.minimum(points, 2 - points)  # bounce, since stopping at a wall would revisit it
        stuck = (points == self.points[members]).all(axis=1)
        points[stuck] = self.plan.random.random((stuck.sum(), self.plan.dimensions))
        return points

    def keep_better(self, points: Floats, losses: Floats) -> None:
        """Offer each member one point."""
        better = losses < self.losses
        self.points[better], self.losses[better] = points[better], losses[better]


def first_population(plan: Plan) -> Generator[Floats, Floats, Population]:
    points = plan.latin_hypercube(plan.population)
    return Population(plan, points.copy(), (yield points))
