"""An LS-SVM on a reduced set of vectors, for tables whose kernel matrix would not fit.

With Φ the kernel between rows and vectors, and a column of ones, it minimises
γ Σ w (y - Φβ)² + βᵀ K β. That needs only ΦᵀWΦ and ΦᵀWy, which add up over blocks of rows. So memory
does not grow with the rows, and holding out a fold is a subtraction.
"""

import warnings
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve
from threadpoolctl import threadpool_limits

from edge.model.card import Floats, Ints
from edge.model.kernels import Kernel
from edge.model.machine import Machine
from trainer.folds import stratified_folds
from trainer.solvers.base import Problem, Solver, can_learn
from trainer.solvers.coding import Task

BLOCK_ROWS = 2048
KEPT_CELLS = 16_000_000  # of Φ, between passes; beyond this it is computed again
INNER_FOLDS = 5
ROWS_FOR_EACH_CENTRE = 16
JITTER = 1e-12  # of the mean diagonal: wide kernels make the columns of Φ nearly equal
REWEIGHTINGS, PAST_WEIGHT = 3, 0.01


def centres(problem: Problem, count: int) -> Floats:
    """k-means centres of each class. Shares go by the root of its size, so that rare classes get some."""
    from sklearn.cluster import KMeans

    sample = problem.sample(ROWS_FOR_EACH_CENTRE * count)
    groups = [np.unique(sample.features[sample.classes == c], axis=0) for c in np.unique(sample.classes)]
    claims = [
        (rank / len(rows) ** 0.5, index) for index, rows in enumerate(groups) for rank in range(len(rows))
    ]
    shares = np.bincount([index for _, index in sorted(claims)[:count]], minlength=len(groups))
    with threadpool_limits(1, "openmp"), warnings.catch_warnings(action="ignore"):
        clusterings = (
            KMeans(share, n_init=1, max_iter=10, random_state=problem.recipe.seed).fit(rows)
            for rows, share in zip(groups, shares, strict=True)
            if share
        )
        return np.vstack([clustering.cluster_centers_ for clustering in clusterings])


class ReducedLssvm(Solver):
    log_gamma = (-1.0, 5.0)
    budget = 18

    def __init__(self, problem: Problem, vectors: Floats) -> None:
        super().__init__(problem)
        self.vectors = vectors

    def loss(self, gamma: float, kernel: Kernel) -> float:
        design, total = np.c_[kernel.of(self._to_vectors), np.ones(len(self._folds))], 0.0
        penalty = self._penalty(gamma, kernel)
        for task in filter(can_learn, self.problem.coding.tasks):
            folds, scores = self._folds[task.rows], np.zeros_like(task.targets)
            parts = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
            blocks = [design[task.rows[part]] for part in parts]
            weights = [self.problem.weights[task.rows[part]] for part in parts]
            moments = list(map(_normal_equations, blocks, (task.targets[part] for part in parts), weights))
            whole = sum(moments)
            for part, block, own in zip(parts, blocks, moments, strict=True):
                scores[part] = block @ _solve(whole - own, penalty)
            total += self.problem.task_loss(task, scores)
        return total

    def fit(self, gamma: float, kernel: Kernel) -> Machine:
        penalty = self._penalty(gamma, kernel)
        betas = np.hstack([self._fit_task(task, kernel, penalty) for task in self.problem.coding.tasks])
        return Machine(kernel, self.problem.coding.rule, self.vectors, betas[:-1], betas[-1])

    def _fit_task(self, task: Task, kernel: Kernel, penalty: Floats) -> Floats:
        weights, size = self.problem.weights[task.rows], len(penalty)
        whole = np.zeros((size, size + task.targets.shape[1]))
        kept = list(self._blocks(task, kernel)) if len(weights) * size <= KEPT_CELLS else None
        for rows, design in kept or self._blocks(task, kernel):
            whole += _normal_equations(design, task.targets[rows], weights[rows])
        betas = _solve(whole, penalty)
        if betas.shape[1] > 1 or np.isinf(self.problem.coding.ends).all():
            return betas
        # Few vectors are best spent near the boundary, so rows that are already past their target give way.
        for _ in range(REWEIGHTINGS):
            moments = PAST_WEIGHT * whole
            for rows, design in kept or self._blocks(task, kernel):
                near = ~self.problem.coding.past_target(task.targets[rows], design @ betas)[:, 0]
                moments += _normal_equations(design[near], task.targets[rows][near], weights[rows][near])
            betas = _solve(moments, penalty)
        return betas

    def _blocks(self, task: Task, kernel: Kernel) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(task.rows), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            features = self.problem.features[task.rows[rows]]
            yield rows, np.c_[kernel(features, self.vectors), np.ones(len(features))]
            self.problem.on_step()

    def _penalty(self, gamma: float, kernel: Kernel) -> Floats:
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


def _normal_equations(design: Floats, targets: Floats, weights: Floats) -> Floats:
    """[ΦᵀWΦ, ΦᵀWy], side by side."""
    roots = np.sqrt(weights)[:, None]
    weighted = design * roots
    return np.hstack([weighted.T @ weighted, weighted.T @ (targets * roots)])


def _solve(moments: Floats, penalty: Floats) -> Floats:
    size = len(penalty)
    system = moments[:, :size] + penalty
    system.flat[:: size + 1] += JITTER * (1 + np.trace(system) / size) * size
    return cho_solve((np.linalg.cholesky(system).T, False), moments[:, size:], check_finite=False)
