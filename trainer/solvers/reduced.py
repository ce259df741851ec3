"""An LS-SVM on a reduced set of vectors, for tables whose kernel matrix would not fit.

With Φ the kernel between rows and vectors, and a column of ones, it minimises
γ Σ w (y - Φβ)² + βᵀ K β. That needs only ΦᵀWΦ and ΦᵀWy, which add up over blocks of rows. So memory
does not grow with the rows, and holding out a fold is a subtraction.
"""

import warnings
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from edge.model.card import Floats, Ints
from edge.model.machine import Kernel, Machine
from trainer.folds import stratified_folds
from trainer.solvers import ridge
from trainer.solvers.base import INNER_FOLDS, Problem, Solver, can_learn
from trainer.solvers.coding import Task

BLOCK_ROWS = 2048
KEPT_CELLS = 16_000_000  # of Φ, between passes; beyond this it is computed again
ROWS_FOR_EACH_CENTRE = 16
REWEIGHTINGS = 3
PAST_WEIGHT = 0.01  # of a row whose score is already past its target


def centres(problem: Problem, count: int) -> Floats:
    """Return up to `count` vectors to stand for the rows: the k-means centres of each class."""
    from sklearn.cluster import KMeans  # scikit-learn takes a second to import

    sample = problem.sample(ROWS_FOR_EACH_CENTRE * count)
    by_class = [np.unique(sample.features[sample.classes == c], axis=0) for c in np.unique(sample.classes)]
    shares = _shares([len(rows) for rows in by_class], count)
    found = []
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
        for rows, share in zip(by_class, shares, strict=True):
            if share:
                clustering = KMeans(share, n_init=1, max_iter=10, random_state=problem.recipe.seed)
                found.append(clustering.fit(rows).cluster_centers_)
    return np.vstack(found)


def _shares(sizes: list[int], count: int) -> Ints:
    """Share `count` among classes by the square root of their sizes, so that rare classes get some.

    No class gets more than its size.
    """
    queue = sorted((rank / size**0.5, index) for index, size in enumerate(sizes) for rank in range(size))
    return np.bincount([index for _, index in queue[:count]], minlength=len(sizes))


class ReducedLssvm(Solver):
    """An LS-SVM that learns from every row, and keeps only `vectors`."""

    log_gamma = (-1.0, 5.0)
    budget = 18

    def __init__(self, problem: Problem, vectors: Floats) -> None:
        super().__init__(problem)
        self.vectors = vectors

    def loss(self, gamma: float, kernel: Kernel) -> float:
        design = ridge.with_ones(kernel.of(self._to_vectors))
        penalty = self._penalty(gamma, kernel)
        total = 0.0
        for task in filter(can_learn, self.problem.coding.tasks):
            rows = task.rows
            weights = self.problem.weights[rows]
            scores = ridge.held_out(design[rows], task.targets, weights, penalty, self._folds[rows])
            total += self.problem.task_loss(task, scores)
        return total

    def fit(self, gamma: float, kernel: Kernel) -> Machine:
        penalty = self._penalty(gamma, kernel)
        betas = np.hstack([self._fit_task(task, kernel, penalty) for task in self.problem.coding.tasks])
        return Machine(kernel, self.problem.coding.rule, self.vectors, betas[:-1], betas[-1])

    def _fit_task(self, task: Task, kernel: Kernel, penalty: Floats) -> Floats:
        """Return β [vectors + 1, scores], whose last row is the bias."""
        weights = self.problem.weights[task.rows]
        size = len(penalty)
        whole = np.zeros((size, size + task.targets.shape[1]))
        kept = list(self._blocks(task, kernel)) if len(weights) * size <= KEPT_CELLS else None
        for rows, design in kept or self._blocks(task, kernel):
            whole += ridge.normal_equations(design, task.targets[rows], weights[rows])
        betas = ridge.solve(whole, penalty)
        is_regression = np.isinf(self.problem.coding.ends).all()
        if betas.shape[1] > 1 or is_regression:
            return betas
        # Few vectors are best spent near the boundary, so rows that are already past their target weigh less.
        for _ in range(REWEIGHTINGS):
            equations = PAST_WEIGHT * whole
            for rows, design in kept or self._blocks(task, kernel):
                near = ~self.problem.coding.past_target(task.targets[rows], design @ betas)[:, 0]
                equations += ridge.normal_equations(
                    design[near], task.targets[rows][near], weights[rows][near]
                )
            betas = ridge.solve(equations, penalty)
        return betas

    def _blocks(self, task: Task, kernel: Kernel) -> Iterator[tuple[slice, Floats]]:
        """Yield Φ for a block of the task's rows at a time."""
        for start in range(0, len(task.rows), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            features = self.problem.features[task.rows[rows]]
            yield rows, ridge.with_ones(kernel(features, self.vectors))
            self.problem.on_step()

    def _penalty(self, gamma: float, kernel: Kernel) -> Floats:
        """Return K / γ, with a row and a column of zeros for the bias."""
        return np.pad(kernel.of(self._between_vectors) / gamma, (0, 1))

    @cached_property
    def _between_vectors(self) -> Floats:
        return self.problem.kernel(1).compare(self.vectors, self.vectors)

    @cached_property
    def _to_vectors(self) -> Floats:
        return self.problem.kernel(1).compare(self.problem.features, self.vectors)

    @cached_property
    def _folds(self) -> Ints:
        problem = self.problem
        if problem.blocks is not None and np.ptp(problem.blocks):
            return problem.blocks
        return stratified_folds(problem.classes, INNER_FOLDS, np.random.default_rng(problem.recipe.seed))
