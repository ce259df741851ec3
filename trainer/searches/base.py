"""The ask/tell interface that every search sits behind, and how to write a new search.

A search method is a generator function, called a strategy. It takes a `Plan`, yields a batch of points, and
gets their losses back as the value of that `yield`. Lower is better. This one looks around the best of its last batch:

    def climb(plan: Plan) -> Steps:
        points = plan.latin_hypercube(plan.population)
        while True:
            losses = yield points
            best = points[losses.argmin()]
            points = np.clip(best + plan.random.normal(0, 0.1, points.shape), 0, 1)

- A batch is an array [points, plan.dimensions] of at least one point, with every value from 0 to 1.
  `Search` scales it to the caller's bounds.
- Yield at least `plan.budget` points; an endless loop is simplest. `Search` stops at the budget, which may
  be in the middle of a batch, and remembers the best point.
- Seldom propose the same point twice, since each trial costs a fit. The tests check this.
- A loss may be negative or infinite, and is never NaN.
- Take every random number from `plan.random`, so that the seed decides the result.
- A coefficient is a keyword with a default and a type from coefficients.py, such as `step: Step = 0.1`.
  Users can then set it with `--coefficient step=0.2`.

Put it in a file of its own in this folder, and add a line to SEARCHES in `__init__.py`. That gives it to
`--search`, the benchmark and the tests. population.py has what most searches need, and pso.py is a short one.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

import numpy as np

from edge.model.card import Floats

LEAST_GAIN = 1e-4  # a loss that falls by a smaller share than this has converged


@dataclass(frozen=True)
class Plan:
    """What a strategy is told about its search."""

    dimensions: int
    population: int  # at least 2
    budget: int  # how many points will be scored in all
    random: np.random.Generator

    def latin_hypercube(self, count: int) -> Floats:
        """Return random points, one in each of `count` slices of every axis, so that few still cover the box."""
        in_order = np.tile(np.arange(count)[:, None], self.dimensions)
        slices = self.random.permuted(in_order, axis=0)
        return (slices + self.random.random(slices.shape)) / count

    def progress(self) -> Floats:
        """Return the share of the budget spent before each whole-population round, from the second on."""
        return np.arange(self.population, self.budget, self.population) / self.budget


Steps = Generator[Floats, Floats, None]  # yields points in the unit cube, and is sent their losses
Strategy = Callable[[Plan], Steps]


class Search:
    """One run of a strategy inside `bounds`, which are a (low, high) for each axis.

    Call `ask` and `tell` in turn until it is `done`, or let `minimise` do that. With `patience`, it is also
    done when that many iterations in a row, of `population` trials each, have not lowered the best loss.
    """

    def __init__(
        self,
        strategy: Strategy,
        bounds: Sequence[tuple[float, float]],
        *,
        population: int,
        budget: int,
        seed: int,
        patience: int | None = None,
        keep_rounds: bool = True,
    ) -> None:
        self._low, self._high = np.array(bounds, dtype=float).reshape(-1, 2).T
        population = max(2, min(population, budget))  # members learn from each other, so one is too few
        self._steps = strategy(Plan(len(bounds), population, budget, np.random.default_rng(seed)))
        self._budget_left = budget
        self._points = self._scaled(next(self._steps))
        self._most_idle_trials = patience * population if patience else budget
        self._idle_trials = 0  # since the round that last lowered the loss
        self._loss_to_beat = np.inf
        self._best: tuple[Floats, float] | None = None
        self._keep_rounds = keep_rounds  # thousands of trials on thousands of axes would fill the memory
        self.rounds: list[tuple[Floats, Floats]] = []  # points and their losses

    @property
    def done(self) -> bool:
        return self._budget_left <= 0 or self._idle_trials >= self._most_idle_trials

    def ask(self) -> Floats:
        """Return the points to score next, [points, axes]. They stay the same until `tell`."""
        return self._points.copy()

    def _scaled(self, batch: Floats) -> Floats:
        points: Floats = self._low + batch[: self._budget_left] * (self._high - self._low)
        return points.clip(self._low, self._high)  # after scaling, which can round past a bound

    def tell(self, losses: Sequence[float] | Floats) -> None:
        """Take a loss for each point from `ask`, in the same order. NaN counts as infinity."""
        told = np.array(losses, dtype=float)
        told[np.isnan(told)] = np.inf  # a failed fit must not win
        if self._keep_rounds:
            self.rounds.append((self._points, told))
        if self._best is None or told.min() < self._best[1]:
            self._best = self._points[told.argmin()], float(told.min())
        self._budget_left -= len(told)
        self._count_idle_trials(told)
        if not self.done:
            self._points = self._scaled(self._steps.send(told.copy()))

    def _count_idle_trials(self, losses: Floats) -> None:
        lowest = float(losses.min())
        if lowest < self._loss_to_beat:
            self._loss_to_beat = lowest - LEAST_GAIN * abs(lowest)
            self._idle_trials = 0
        elif self._loss_to_beat < np.inf:  # a search that has only failed has not converged
            self._idle_trials += len(losses)

    def best(self) -> tuple[Floats, float]:
        """Return the point with the lowest loss so far, and that loss."""
        if self._best is None:
            raise ValueError("no point has been scored yet; call tell first")
        point, loss = self._best
        return point.copy(), loss

    def minimise(self, loss: Callable[[Floats], float]) -> Floats:
        """Run to the end on `loss`, which scores one point, and return the best point."""
        while not self.done:
            self.tell([loss(point) for point in self.ask()])
        point, _ = self.best()
        return point
