"""Searching for γ and σ², in powers of ten."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats
from edge.model.kernels import Kernel
from edge.model.machine import Machine
from trainer import searches
from trainer.recipe import EXACT_ROWS
from trainer.searches.base import Search
from trainer.solvers.apso import ApsoLssvm
from trainer.solvers.base import Problem, Solver
from trainer.solvers.coding import Task, one_against_rest
from trainer.solvers.lssvm import ExactLssvm
from trainer.solvers.reduced import ReducedLssvm, centres

POPULATION = 6
LOG_SIGMA2 = (-1.3, 1.3)  # around the median squared distance between rows
TUNING_ROWS, TUNING_VECTORS = 20_000, 512  # of a reduced set
IMITATION_GAMMA = 1e5


@dataclass(frozen=True)
class Tuned:
    machine: Machine
    gamma: float
    rounds: list[tuple[Floats, Floats]]  # each round's log10 of (γ, σ²), and their losses


@dataclass(frozen=True)
class Landscape:
    log_gamma: Floats
    log_sigma2: Floats
    losses: Floats  # [log_sigma2, log_gamma]


class Space:
    """The box to search. A parameter that is fixed has a box of no width, and no axis in the search."""

    def __init__(self, solver: Solver) -> None:
        self.problem, recipe = solver.problem, solver.problem.recipe
        typical = self.problem.typical_distance
        gammas = (recipe.gamma,) * 2 if recipe.gamma else recipe.gamma_range
        sigmas = (recipe.sigma2,) * 2 if recipe.sigma2 else recipe.sigma2_range
        if recipe.kernel == "linear":
            sigmas = (typical if recipe.shapes_inputs else 1.0,) * 2
        self.box = np.array(
            [
                np.log10(gammas) if gammas else solver.log_gamma,
                np.log10(sigmas) if sigmas else np.log10(typical) + LOG_SIGMA2,
            ]
        )
        self._free = self.box[:, 0] < self.box[:, 1]
        self.bounds: list[tuple[float, float]] = list(map(tuple, self.box[self._free]))

    def logs(self, point: Floats) -> Floats:
        logs = self.box[:, 0].copy()
        logs[self._free] = point[: len(self.bounds)]
        return logs

    def parameters(self, point: Floats) -> tuple[float, Kernel]:
        (gamma, sigma2), recipe = (10 ** self.logs(point)).tolist(), self.problem.recipe
        return recipe.gamma or gamma, self.problem.kernel(recipe.sigma2 or sigma2)

    def trace(self, search: Search) -> list[tuple[Floats, Floats]]:
        return [(np.array(list(map(self.logs, points))), losses) for points, losses in search.rounds]


def solver_for(problem: Problem, *, for_trials: bool = False) -> Solver:
    recipe = problem.recipe
    if recipe.is_exact_lssvm:
        if not (size := recipe.reduced_size(len(problem.features))):
            return ExactLssvm(problem)
        if for_trials:
            problem, size = problem.sample(TUNING_ROWS), min(size, TUNING_VECTORS)
            if len(problem.coding.tasks) > 1:  # one pass over the rows, and not one for each pair
                problem = replace(
                    problem, coding=one_against_rest(problem.classes, problem.classes.max() + 1)
                )
        return ReducedLssvm(problem, centres(problem, size))
    problem = problem.sample(EXACT_ROWS)  # the others need the whole kernel matrix
    if recipe.machine == "svm":
        from trainer.solvers import firefly, svm  # scikit-learn takes a second to import

        return firefly.FireflySvm(problem) if recipe.solver == "firefly" else svm.Libsvm(problem)
    return ApsoLssvm(problem)


def new_search(problem: Problem, bounds: list[tuple[float, float]], budget: int) -> Search:
    recipe = problem.recipe
    population = recipe.population or POPULATION
    return Search(
        searches.strategy(recipe.search), bounds, population=population, budget=budget, seed=recipe.seed
    )


def tune(problem: Problem, budget: int | None = None) -> Tuned:
    solver = solver_for(problem, for_trials=True)
    space = Space(solver)
    if problem.recipe.solver == "firefly":
        return _tune_together(solver, space)

    def loss(point: Floats) -> float:
        problem.on_step()
        return solver.loss(*space.parameters(point))

    best, rounds = np.empty(0), []
    if space.bounds:
        budget = budget or problem.recipe.budget or max(solver.budget, 5 * (problem.recipe.population or 0))
        search = new_search(problem, space.bounds, budget)
        best = search.minimise(loss)
        rounds = space.trace(search)
    gamma, kernel = space.parameters(best)
    if isinstance(solver, ReducedLssvm):  # the trials saw a sample; this sees every row
        more = len(solver.vectors) < (problem.recipe.reduced_size(len(problem.features)) or 0)
        solver = solver_for(problem) if more else ReducedLssvm(problem, solver.vectors)
    try:
        return Tuned(solver.fit(gamma, kernel), gamma, rounds)
    except np.linalg.LinAlgError:
        raise UserError(
            f"the rows are too alike to solve with gamma {gamma:.3g}; give a smaller --gamma"
        ) from None


def _tune_together(solver: Any, space: Space) -> Tuned:
    def at(point: Floats) -> tuple[float, Machine]:
        return solver.at(*space.parameters(point), point[len(space.bounds) :])

    search = solver.search(space.bounds)
    best = search.minimise(lambda point: at(point)[0])
    return Tuned(at(best)[1], space.parameters(best)[0], space.trace(search))


def within_cap(machine: Machine, problem: Problem) -> Machine:
    """If a solver kept more vectors than --max-vectors, fit a reduced set to its scores."""
    cap = problem.recipe.max_vectors
    if not cap or len(machine.vectors) <= cap:
        return machine
    problem = problem.sample(TUNING_ROWS)
    task = Task(np.arange(len(problem.features)), machine.scores(problem.features))
    imitation = replace(problem, coding=problem.coding._replace(tasks=[task], ends=(-np.inf, np.inf)))
    return ReducedLssvm(imitation, centres(problem, cap)).fit(IMITATION_GAMMA, machine.kernel)


def landscape(problem: Problem, steps: int) -> Landscape:
    """The held-out loss on a grid over the whole box, for the report."""
    solver = solver_for(problem, for_trials=True)
    gammas, sigmas = (np.unique(np.linspace(low, high, steps)) for low, high in Space(solver).box)
    losses = [[solver.loss(10**gamma, problem.kernel(10**sigma2)) for gamma in gammas] for sigma2 in sigmas]
    return Landscape(gammas, sigmas, np.array(losses))
