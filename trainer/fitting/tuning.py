"""Searching for γ and σ², in powers of ten."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats
from edge.model.machine import Kernel, Machine
from trainer.recipe import EXACT_ROWS, Range
from trainer.searches import strategy
from trainer.searches.base import Search
from trainer.solvers.apso import ApsoLssvm
from trainer.solvers.base import Problem, Solver
from trainer.solvers.coding import Task, one_against_rest
from trainer.solvers.lssvm import ExactLssvm
from trainer.solvers.reduced import ReducedLssvm, centres

POPULATION = 6
LOG_SIGMA2 = (-1.3, 1.3)  # around the median squared distance between rows
TUNING_ROWS = 20_000  # at most, in the trials of a reduced set
TUNING_VECTORS = 512  # likewise
IMITATION_GAMMA = 1e5


@dataclass(frozen=True)
class Tuned:
    """The machine with the best parameters that a search found."""

    machine: Machine
    gamma: float
    rounds: list[tuple[Floats, Floats]]  # each round's log10 of (γ, σ²), and their losses


@dataclass(frozen=True)
class Landscape:
    """The held-out loss on a grid of γ and σ²."""

    log_gamma: Floats
    log_sigma2: Floats
    losses: Floats  # [log_sigma2, log_gamma]


class Space:
    """The box to search. A parameter that is fixed has a box of no width, and no axis in the search."""

    def __init__(self, solver: Solver, log_sigma2: Range = LOG_SIGMA2) -> None:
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
                np.log10(sigmas) if sigmas else np.log10(typical) + log_sigma2,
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


def solver_for(problem: Problem, *, for_trials: bool = False) -> Solver:
    """Return the solver that the recipe asks for. For the trials of a search, a large problem is made smaller."""
    recipe = problem.recipe
    if recipe.is_exact_lssvm:
        size = recipe.reduced_size(len(problem.features))
        if not size:
            return ExactLssvm(problem)
        if for_trials:
            problem = problem.sample(TUNING_ROWS)
            size = min(size, TUNING_VECTORS)
            if len(problem.coding.tasks) > 1:  # one pass over the rows, and not one for each pair
                coding = one_against_rest(problem.classes, problem.classes.max() + 1)
                problem = replace(problem, coding=coding)
        return ReducedLssvm(problem, centres(problem, size))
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
    """Search for the γ and σ² with the lowest held-out loss, and fit a machine with them."""
    solver = solver_for(problem, for_trials=True)
    if problem.recipe.solver == "firefly":
        return _tune_together(solver)
    space = Space(solver)

    def loss(point: Floats) -> float:
        problem.on_step()
        return solver.loss(*space.parameters(point))

    best = np.empty(0)
    rounds = []
    if space.bounds:
        budget = budget or problem.recipe.budget or max(solver.budget, 5 * (problem.recipe.population or 0))
        search = new_search(problem, space.bounds, budget)
        best = search.minimise(loss)
        rounds = space.trace(search)
    gamma, kernel = space.parameters(best)
    if isinstance(solver, ReducedLssvm):  # the trials saw a sample; this sees every row
        final_size = problem.recipe.reduced_size(len(problem.features)) or 0
        solver = (
            solver_for(problem) if len(solver.vectors) < final_size else ReducedLssvm(problem, solver.vectors)
        )
    try:
        return Tuned(solver.fit(gamma, kernel), gamma, rounds)
    except np.linalg.LinAlgError:
        raise UserError(
            f"the rows are too alike to solve with gamma {gamma:.3g}; give a smaller --gamma"
        ) from None


def _tune_together(solver: Any) -> Tuned:
    """Let a solver that searches for its multipliers search for the parameters with them."""
    return Tuned(*solver.tune(Space(solver, solver.log_sigma2).box))


def within_cap(machine: Machine, problem: Problem) -> Machine:
    """Return the machine, or if it has more vectors than --max-vectors, a reduced set fitted to its scores."""
    cap = problem.recipe.max_vectors
    if not cap or len(machine.vectors) <= cap:
        return machine
    problem = problem.sample(TUNING_ROWS)
    task = Task(np.arange(len(problem.features)), machine.scores(problem.features))
    imitation = replace(problem, coding=problem.coding._replace(tasks=[task], ends=(-np.inf, np.inf)))
    return ReducedLssvm(imitation, centres(problem, cap)).fit(IMITATION_GAMMA, machine.kernel)


def landscape(problem: Problem, steps: int) -> Landscape:
    """Return the held-out loss on a grid over the whole box, for the report."""
    solver = solver_for(problem, for_trials=True)
    gammas, sigmas = (np.unique(np.linspace(low, high, steps)) for low, high in Space(solver).box)
    losses = [[solver.loss(10**gamma, problem.kernel(10**sigma2)) for gamma in gammas] for sigma2 in sigmas]
    return Landscape(gammas, sigmas, np.array(losses))
