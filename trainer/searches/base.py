"""The ask/tell interface that every search sits behind."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from edge.model.card import Floats


@dataclass(frozen=True)
class Plan:
    dimensions: int
    population: int
    budget: int
    random: np.random.Generator

    def latin_hypercube(self, count: int) -> Floats:
        """Random points, one in each of `count` slices of every axis, so that few still cover the box."""
        slices = self.random.permuted(np.tile(np.arange(count)[:, None], self.dimensions), axis=0)
        return np.asarray((slices + self.random.random(slices.shape)) / count)

    def progress(self) -> Floats:
        """The share of the budget spent before each whole-population round, from the second on."""
        return np.arange(self.population, self.budget, self.population) / self.budget


# A strategy yields points in the unit cube, and is sent their losses.
Steps = Generator[Floats, Floats, None]
Strategy = Callable[[Plan], Steps]


class Search:
    def __init__(
        self,
        strategy: Strategy,
        bounds: Sequence[tuple[float, float]],
        *,
        population: int,
        budget: int,
        seed: int,
    ) -> None:
        self._low, self._high = np.array(bounds, dtype=float).reshape(-1, 2).T
        population = max(2, min(population, budget))  # members learn from each other, so one is too few
        self._steps = strategy(Plan(len(bounds), population, budget, np.random.default_rng(seed)))
        self._next = next(self._steps)
        self._left = budget
        self.rounds: list[tuple[Floats, Floats]] = []  # points and their losses

    @property
    def done(self) -> bool:
        return self._left <= 0

    def ask(self) -> Floats:
        points: Floats = self._low + self._next[: self._left] * (self._high - self._low)
        return points.clip(self._low, self._high)  # after scaling, which can round past a bound

    def tell(self, losses: Sequence[float] | Floats) -> None:
        told = np.array(losses, dtype=float)
        told[np.isnan(told)] = np.inf  # a failed fit must not win
        self.rounds.append((self.ask(), told))
        self._left -= len(told)
        if not self.done:
            self._next = self._steps.send(told.copy())

    def best(self) -> tuple[Floats, float]:
        points, losses = min(self.rounds, key=lambda scored: scored[1].min())
        return points[losses.argmin()].copy(), float(losses.min())

    def minimise(self, loss: Callable[[Floats], float]) -> Floats:
        while not self.done:
            self.tell([loss(point) for point in self.ask()])
        return self.best()[0]
