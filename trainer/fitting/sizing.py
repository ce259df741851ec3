"""Makes the final fit, with as many vectors as --max-vectors gives or the held-out rows allow."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats
from edge.model.machine import Kernel, Machine
from trainer.fitting.tuning import TUNING_ROWS, Tuned
from trainer.folds import stratified_folds
from trainer.recipe import REDUCED_VECTORS
from trainer.solvers.base import Problem, Solver
from trainer.solvers.coding import Task
from trainer.solvers.lssvm import ExactLssvm
from trainer.solvers.monotone import MonotoneLssvm
from trainer.solvers.reduced import ReducedLssvm, centres

FEWEST_VECTORS = 16
ALLOWED_LOSS = 0.003  # of held-out accuracy
# Standard errors added to a loss, since the first of several sizes to pass is often a lucky one.
CAUTION = 0.5
LEAST_SHARE = 0.1  # of each class, in each half
IMITATION_GAMMA = 1e5


class Candidate(NamedTuple):
    """An LS-SVM that may become the model. With no size, it keeps every vector that it wants."""

    size: int | None
    gamma: float
    kernel: Kernel


class Evidence(NamedTuple):
    """Held-out scores for each of a problem's rows."""

    problem: Problem
    scores: Floats

    def right(self) -> Floats:
        """Return each row's weight if its class is right, or else 0. So rare danger is not traded for size."""
        return self.problem.weights * (self.problem.coding.rule(self.scores) == self.problem.classes)


def fit_sized(problem: Problem, tuned: Tuned) -> tuple[Machine, float, Evidence | None]:
    """Return the final machine, its γ, and for a classifier its held-out scores."""
    recipe = problem.recipe
    rows = len(problem.features)
    size = recipe.max_vectors if recipe.kernel == "monotone" else recipe.reduced_size(rows)
    chosen = Candidate(size, tuned.gamma, tuned.kernel)
    solver = tuned.solver
    if problem.coding.rule.name == "change":
        return _fit(problem, chosen, solver), chosen.gamma, None
    sample = problem.sample(TUNING_ROWS)
    evidence = None
    if recipe.chooses_size(rows):
        chosen, evidence = _fewest_vectors(sample, chosen)
    if not recipe.is_exact_lssvm or (not chosen.size and solver.problem is problem):  # the trials' own model
        evidence = Evidence(solver.problem, solver.held_out_scores(tuned.gamma, tuned.kernel))
        return within_cap(tuned.machine, problem), tuned.gamma, evidence
    if not evidence or sample.blocks is not None:  # shuffled halves would make a log's probabilities too sure
        evidence = _on_halves(sample, chosen)
    return _fit(problem, chosen, solver), chosen.gamma, evidence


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


def _fit(problem: Problem, chosen: Candidate, tried: Solver) -> Machine:
    """Fit a candidate to every row, with the trials' own vectors if they are as many."""
    if isinstance(tried, ReducedLssvm) and len(tried.vectors) == chosen.size:
        return ReducedLssvm(problem, tried.vectors).fit(chosen.gamma, chosen.kernel)
    return solver_of_size(problem, chosen.size).fit(chosen.gamma, chosen.kernel)


def _fewest_vectors(problem: Problem, largest: Candidate) -> tuple[Candidate, Evidence]:
    """Return the smallest model that scores nearly as well as the largest. The size doubles until one does.

    The halves are shuffled even in a log. Scores in blocks vary so much that a poor size would pass by chance.
    """
    problem = replace(problem, blocks=None)
    best = _on_halves(problem, largest)
    most = largest.size or len(problem.features)
    size = FEWEST_VECTORS
    fallback = largest, best
    while size <= min(most, REDUCED_VECTORS) / 2:
        smaller = _shrunk(largest, size, most, problem)
        evidence = _on_halves(problem, smaller)
        losses = best.right() - evidence.right()
        if losses.mean() + CAUTION * losses.std() / np.sqrt(len(losses)) < ALLOWED_LOSS:
            return smaller, evidence
        if losses.mean() < ALLOWED_LOSS:
            fallback = smaller, evidence
        size *= 2
    return fallback


def _shrunk(largest: Candidate, size: int, most: int, problem: Problem) -> Candidate:
    """Return a candidate with fewer vectors. Each RBF vector must then reach further, unless the user set its reach."""
    recipe = problem.recipe
    if recipe.kernel != "rbf" or recipe.sigma2 or recipe.sigma2_range or recipe.gamma or recipe.gamma_range:
        return largest._replace(size=size)
    widening = (most / size) ** 0.25
    return Candidate(size, largest.gamma * widening**2, problem.kernel(largest.kernel.sigma2 * widening))


def _on_halves(problem: Problem, candidate: Candidate) -> Evidence:
    """Score each half of the rows with a model of the other half.

    Leave-one-out would flatter a reduced set, since a centre gives away the class of the rows around it.
    Half of the rows get half of the vectors, or a small model would seem to lose less than it does.
    """
    is_first = _first_half(problem)
    size = candidate.size and (candidate.size + 1) // 2
    scores = np.empty((len(is_first), sum(task.targets.shape[1] for task in problem.coding.tasks)))
    for scored in (is_first, ~is_first):
        solver = solver_of_size(problem.subset(np.flatnonzero(~scored)), size)
        scores[scored] = solver.fit(candidate.gamma, candidate.kernel).scores(problem.features[scored])
    return Evidence(problem, scores)


def _first_half(problem: Problem) -> np.ndarray:
    """Return which rows are in every other block, or a shuffled half if the blocks would hide a class."""
    if problem.blocks is not None:
        is_first = problem.blocks % 2 == 0
        shares = [is_first[problem.classes == each].mean() for each in np.unique(problem.classes)]
        if min(shares) >= LEAST_SHARE and max(shares) <= 1 - LEAST_SHARE:
            return is_first
    return stratified_folds(problem.classes, 2, np.random.default_rng(problem.recipe.seed)) == 0
