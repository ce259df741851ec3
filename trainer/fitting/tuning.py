"""Searching for γ and σ², in powers of ten."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edge.model.card import Floats
from edge.model.machine import Kernel, Machine
from trainer.recipe import EXACT_ROWS, SMALL_ROWS
from trainer.searches import strategy
from trainer.searches.base import Search
from trainer.solvers.apso import ApsoLssvm
from trainer.solvers.base import Problem, Solver
from trainer.solvers.coding import one_against_rest
from trainer.solvers.lssvm import ExactLssvm
from trainer.solvers.monotone import MonotoneLssvm
from trainer.solvers.reduced import ReducedLssvm, centres

POPULATION = 6
TUNING_ROWS = 20_000  # at most, in the trials of a reduced set
TUNING_VECTORS = 512  # likewise
MONOTONE_TUNING_ROWS = 3000


@dataclass(frozen=True)
class Tuned:
    """The best parameters that a search found."""

    solver: Solver  # that made the trials
    gamma: float
    kernel: Kernel
    loss: float
    rounds: list[tuple[Floats, Floats]]  # each round's log10 of (γ, σ²), and their losses
    found: Machine | None = None  # by a search that solves too

    @property
    def machine(self) -> Machine:
        """The machine with these parameters, on the rows and vectors that the trials saw."""
        return self.found or self.solver.fit(self.gamma, self.kernel)


@dataclass(frozen=True)
class Landscape:
    """The held-out loss on a grid of γ and σ²."""

    log_gamma: Floats
    log_sigma2: Floats
    losses: Floats  # [log_sigma2, log_gamma]


class Space:
    """The box to search. A parameter that is fixed has a box of no width, and no axis in the search."""

    def __init__(self, solver: Solver) -> None:
        self.problem = solver.problem
        recipe = self.problem.recipe
        typical = self.problem.typical_distance
        gammas = (recipe.gamma, recipe.gamma) if recipe.gamma else recipe.gamma_range
        sigmas = (recipe.sigma2, recipe.sigma2) if recipe.sigma2 else recipe.sigma2_range
        if recipe.kernel == "linear":
            scale = typical if recipe.shapes_inputs else 1.0
            sigmas = (scale, scale)
        self.box = np.array(
            [
                np.log10(gammas) if gammas else solver.log_gamma,
                np.log10(sigmas) if sigmas else np.log10(typical) + solver.log_sigma2,
            ]
        )
        self._free = self.box[:, 0] < self.box[:, 1]
        self.bounds: list[tuple[float, float]] = list(map(tuple, self.box[self._free]))

    def logs(self, point: Floats) -> Floats:
        """Return log10 of γ and σ² at a point of the search."""
        logs = self.box[:, 0].copy()
        logs[self._free] = point[: len(self.bounds)]
        return logs

    def parameters(self, point: Floats) -> tuple[float, Kernel]:
        """Return γ and the kernel at a point. A fixed value is used as given, with no rounding by the logarithm."""
        recipe = self.problem.recipe
        gamma, sigma2 = (10 ** self.logs(point)).tolist()
        return recipe.gamma or gamma, self.problem.kernel(recipe.sigma2 or sigma2)

    def trace(self, search: Search) -> list[tuple[Floats, Floats]]:
        """Return each round of a search, as log10 of its trials' γ and σ², and their losses."""
        return [(np.array(list(map(self.logs, points))), losses) for points, losses in search.rounds]


def solver_for(problem: Problem) -> Solver:
    """Return the solver that makes the recipe's trials. For those, a large problem is made smaller."""
    recipe = problem.recipe
    if recipe.kernel == "monotone":
        return MonotoneLssvm(problem.sample(MONOTONE_TUNING_ROWS))
    if recipe.is_exact_lssvm:
        size = recipe.reduced_size(len(problem.features))
        if not size:
            return ExactLssvm(problem.sample(SMALL_ROWS))
        problem = problem.sample(TUNING_ROWS)
        if len(problem.coding.tasks) > 1:  # one pass over the rows, and not one for each pair
            coding = one_against_rest(problem.classes, problem.classes.max() + 1)
            problem = replace(problem, coding=coding)
        return ReducedLssvm(problem, centres(problem, min(size, TUNING_VECTORS)))
    problem = problem.sample(EXACT_ROWS)  # the others need the whole kernel matrix
    if recipe.machine == "svm":
        from trainer.solvers import firefly, svm  # scikit-learn takes a second to import

        return firefly.FireflySvm(problem) if recipe.solver == "firefly" else svm.Libsvm(problem)
    return ApsoLssvm(problem)


def new_search(problem: Problem, bounds: list[tuple[float, float]], budget: int) -> Search:
    """Return the search that the recipe asks for."""
    recipe = problem.recipe
    return Search(
        strategy(recipe.search, **recipe.coefficient),
        bounds,
        population=recipe.population or POPULATION,
        budget=budget,
        seed=recipe.seed,
        patience=recipe.patience,
    )


def tune(problem: Problem, budget: int | None = None) -> Tuned:
    """Search for the γ and σ² with the lowest held-out loss."""
    solver = solver_for(problem)
    space = Space(solver)
    if problem.recipe.solver == "firefly":
        return _tune_together(solver, space)
    if not space.bounds:
        return Tuned(solver, *space.parameters(np.empty(0)), loss=np.nan, rounds=[])

    def loss(point: Floats) -> float:
        problem.on_step()
        return solver.loss(*space.parameters(point))

    budget = budget or problem.recipe.budget or max(solver.budget, 5 * (problem.recipe.population or 0))
    search = new_search(problem, space.bounds, budget)
    search.minimise(loss)
    best, lowest = search.best()
    return Tuned(solver, *space.parameters(best), lowest, space.trace(search))


def _tune_together(solver: Any, space: Space) -> Tuned:
    """Let a solver that searches for its multipliers search for the parameters with them."""
    machine, gamma, rounds = solver.tune(space.box)
    return Tuned(solver, gamma, machine.kernel, np.nan, rounds, machine)


def landscape(problem: Problem, steps: int) -> Landscape:
    """Return the held-out loss on a grid over the whole box, for the report."""
    solver = solver_for(problem)
    gammas, sigmas = (np.unique(np.linspace(low, high, steps)) for low, high in Space(solver).box)
    losses = [[solver.loss(10**gamma, problem.kernel(10**sigma2)) for gamma in gammas] for sigma2 in sigmas]
    return Landscape(gammas, sigmas, np.array(losses))
