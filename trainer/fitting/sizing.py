"""The last fit, at the size that --max-vectors gives or that the held-out rows allow."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats, Ints
from edge.model.machine import Kernel, Machine
from trainer.fitting.tuning import TUNING_ROWS, Tuned
from trainer.folds import stratified_folds
from trainer.recipe import EXACT_ROWS, REDUCED_VECTORS
from trainer.solvers.base import Problem, Solver
from trainer.solvers.coding import Task
from trainer.solvers.lssvm import ExactLssvm
from trainer.solvers.monotone import MonotoneLssvm
from trainer.solvers.reduced import ReducedLssvm, centres

FEWEST_VECTORS = 16
ALLOWED_LOSS = 0.003  # of held-out accuracy
IMITATION_GAMMA = 1e5


class Candidate(NamedTuple):
    """An LS-SVM that may become the model. With no size, it keeps every vector that it wants."""

    size: int | None
    gamma: float
    kernel: Kernel


class Evidence(NamedTuple):
    """Held-out scores for some of a problem's rows."""

    problem: Problem
    rows: Ints
    scores: Floats

    def accuracy(self) -> float:
        """Return the accuracy with the class weights, so that rare danger is not traded for size."""
        right = self.problem.coding.rule(self.scores) == self.problem.classes[self.rows]
        return float(np.average(right, weights=self.problem.weights[self.rows]))


def fit_sized(problem: Problem, tuned: Tuned) -> tuple[Machine, float, Evidence | None]:
    """Return the final machine, its γ, and for a classifier its held-out scores."""
    recipe = problem.recipe
    rows = len(problem.features)
    if not recipe.is_exact_lssvm:
        evidence = _of_every_row(tuned.solver, tuned.gamma, tuned.kernel)
        return within_cap(tuned.machine, problem), tuned.gamma, evidence

    size = recipe.max_vectors if recipe.kernel == "monotone" else recipe.reduced_size(rows)
    chosen = Candidate(size, tuned.gamma, tuned.kernel)
    if problem.coding.rule.name == "change":
        return _solver(problem, size, tuned).fit(tuned.gamma, tuned.kernel), tuned.gamma, None
    evidence = _evidence(problem.sample(TUNING_ROWS), chosen, tuned)
    if recipe.chooses_size(rows):
        chosen, evidence = _fewest_vectors(chosen, evidence, tuned)
    return _solver(problem, chosen.size, tuned).fit(chosen.gamma, chosen.kernel), chosen.gamma, evidence


def solver_of_size(problem: Problem, size: int | None) -> Solver:
    """Return the LS-SVM solver that keeps at most so many vectors."""
    if problem.recipe.kernel == "monotone":  # it has too few terms to need more rows
        return MonotoneLssvm(problem.sample(TUNING_ROWS), size)
    return ReducedLssvm(problem, centres(problem, size)) if size else ExactLssvm(problem)


def within_cap(machine: Machine, problem: Problem) -> Machine:
    """Return the machine, or if it has more vectors than --max-vectors, a reduced set fitted to its scores."""
    cap = problem.recipe.max_vectors
    if not cap or len(machine.vectors) <= cap:
        return machine
    problem = problem.sample(TUNING_ROWS)
    task = Task(np.arange(len(problem.features)), machine.scores(problem.features))
    imitation = replace(problem, coding=problem.coding._replace(tasks=[task], ends=(-np.inf, np.inf)))
    return ReducedLssvm(imitation, centres(problem, cap)).fit(IMITATION_GAMMA, machine.kernel)


def _solver(problem: Problem, size: int | None, tuned: Tuned) -> Solver:
    """Return the solver of a size, with what the trials have already computed for it."""
    tried = tuned.solver
    if isinstance(tried, ReducedLssvm):
        if len(tried.vectors) == size:
            return ReducedLssvm(problem, tried.vectors)
    elif tried.problem is problem and not size:
        return tried
    return solver_of_size(problem, size)


def _fewest_vectors(largest: Candidate, evidence: Evidence, tuned: Tuned) -> tuple[Candidate, Evidence]:
    """Return the smallest model that scores nearly as well as the largest. The size doubles until one does."""
    problem = evidence.problem
    most = largest.size or len(problem.features)
    size = FEWEST_VECTORS
    while size <= min(most, REDUCED_VECTORS) / 2:
        smaller = _shrunk(largest, size, most, problem)
        found = _evidence(problem, smaller, tuned)
        if found.accuracy() > evidence.accuracy() - ALLOWED_LOSS:
            return smaller, found
        size *= 2
    return largest, evidence


def _shrunk(largest: Candidate, size: int, most: int, problem: Problem) -> Candidate:
    """Return a candidate with fewer vectors. Each RBF vector must then reach further, unless the user set its reach."""
    recipe = problem.recipe
    if recipe.kernel != "rbf" or recipe.sigma2 or recipe.sigma2_range or recipe.gamma or recipe.gamma_range:
        return largest._replace(size=size)
    widening = (most / size) ** 0.25
    return Candidate(size, largest.gamma * widening**2, problem.kernel(largest.kernel.sigma2 * widening))


def _evidence(problem: Problem, candidate: Candidate, tuned: Tuned) -> Evidence:
    size, gamma, kernel = candidate
    if not size or problem.recipe.kernel == "monotone":
        return _of_every_row(_solver(problem, size, tuned), gamma, kernel)
    # A centre gives away the class of the rows around it. So it is found in one half, and tried on the other.
    halves = _halves(problem)
    rows, scores = [], []
    for scored, other in zip(halves, reversed(halves), strict=True):
        vectors = centres(problem.subset(other), size)
        rows.append(scored)
        scores.append(ReducedLssvm(problem, vectors).held_out_scores(gamma, kernel)[scored])
        if len(problem.features) > EXACT_ROWS:  # one half is evidence enough
            break
    return Evidence(problem, np.concatenate(rows), np.vstack(scores))


def _of_every_row(solver: Solver, gamma: float, kernel: Kernel) -> Evidence:
    scores = solver.held_out_scores(gamma, kernel)
    return Evidence(solver.problem, np.arange(len(scores)), scores)


def _halves(problem: Problem) -> list[Ints]:
    if problem.blocks is not None and np.ptp(problem.blocks % 2):
        half = problem.blocks % 2
    else:
        half = stratified_folds(problem.classes, 2, np.random.default_rng(problem.recipe.seed))
    return [np.flatnonzero(half == number) for number in (0, 1)]
