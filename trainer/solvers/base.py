"""The problem that every solver takes, and the solvers' base class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial.distance import cdist

from edge.model.card import Floats, Ints
from edge.model.machine import Kernel, Machine
from trainer.recipe import Recipe
from trainer.solvers.coding import Coding, Task

# A score past the furthest target is still the right class, so it costs little. At no cost at all,
# a tiny table that separates perfectly would drive γ to its bound.
OVERSHOOT_COST = 0.1
DISTANCE_SAMPLE = 300
INNER_FOLDS = 5  # for a solver that has no formula for its held-out scores

Coefficients = tuple[Floats, Floats]  # α [rows, scores] and b [scores]


@dataclass(frozen=True)
class Problem:
    """The rows to learn from, ready for a solver: scaled features, and targets in a coding."""

    features: Floats
    classes: Ints
    coding: Coding
    weights: Floats  # for each row, with a mean of 1
    blocks: Ints | None  # rows to hold out together while tuning; None for one at a time
    recipe: Recipe
    class_weights: Floats  # each class's part in `weights`
    sides: Floats = field(default_factory=lambda: np.empty(0))  # for the monotone kernel, as `feature_sides`
    on_step: Callable[[], object] = lambda: None  # called often, for a progress bar

    def sample(self, count: int) -> "Problem":
        """Return the problem with at most `count` rows.

        The commonest classes lose rows first, and their other rows weigh more to make up.
        """
        if len(self.classes) <= count:
            return self
        sizes = np.bincount(self.classes)
        shuffled = np.random.default_rng(self.recipe.seed).permutation(len(self.classes))
        by_class = shuffled[np.argsort(self.classes[shuffled], kind="stable")]
        rank_in_class = np.arange(len(by_class)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        rows = np.sort(by_class[np.argsort(rank_in_class, kind="stable")[:count]])
        return self.subset(rows)

    def subset(self, rows: Ints) -> "Problem":
        """Return the problem with only these rows, which are in order. Each class keeps its whole weight."""
        sizes = np.bincount(self.classes)
        tasks = []
        for task in self.coding.tasks:
            _, in_sample, in_task = np.intersect1d(rows, task.rows, assume_unique=True, return_indices=True)
            tasks.append(Task(in_sample, task.targets[in_task]))
        classes = self.classes[rows]
        weights = self.weights[rows] * sizes[classes] / np.bincount(classes)[classes]
        return replace(
            self,
            features=self.features[rows],
            classes=classes,
            coding=self.coding._replace(tasks=tasks),
            weights=weights / weights.mean(),
            blocks=None if self.blocks is None else self.blocks[rows],
        )

    @cached_property
    def typical_distance(self) -> float:
        """The median distance between rows, which σ² is searched around. It is squared, unless laplacian."""
        sample = self.features[:: 1 + len(self.features) // DISTANCE_SAMPLE]
        kernel = Kernel("laplacian" if self.recipe.kernel == "laplacian" else "rbf", 1)
        distances = compare_rows(sample, kernel)
        apart = distances[distances > 1e-12]
        return float(np.median(apart)) if apart.size else 1.0

    def kernel(self, sigma2: float) -> Kernel:
        """Return the recipe's kernel with this width. Until `auto` is settled, it stands for the RBF."""
        name = "rbf" if self.recipe.kernel == "auto" else self.recipe.kernel
        degree = self.recipe.degree if self.recipe.kernel == "poly" else 1
        return Kernel(name, float(sigma2), degree)  # type: ignore[arg-type]

    def task_loss(self, task: Task, scores: Floats) -> float:
        """Return one task's share of the weighted squared error.

        This loss is smooth, where accuracy would be flat almost everywhere.
        """
        past = self.coding.past_target(task.targets, scores)
        errors = np.square(scores - task.targets) * np.where(past, OVERSHOOT_COST, 1)
        return float(self.weights[task.rows] @ errors.sum(axis=1)) / self._target_count

    @cached_property
    def _target_count(self) -> int:
        return sum(task.targets.size for task in self.coding.tasks)


class Solver:
    """Fits a machine to a problem, and scores a choice of γ and kernel for a search.

    A subclass gives `solve` and `held_out` for one task. This class runs them for every task, and joins the results.
    """

    log_gamma = (-1.0, 3.0)  # where to search, in powers of ten
    log_sigma2 = (-1.3, 1.3)  # likewise, around the typical distance
    budget = 30  # trials

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def solve(self, kernel: Floats, task: Task, gamma: float) -> Coefficients:
        """Return α and b for one task. `kernel` is the matrix between the task's rows, and may be overwritten."""
        raise NotImplementedError

    def held_out(self, kernel: Floats, task: Task, gamma: float) -> Floats:
        """Return each row's scores from a model that was fitted without it."""
        raise NotImplementedError

    def loss(self, gamma: float, kernel: Kernel) -> float:
        """Return the held-out loss over all tasks, or infinity if one cannot be solved."""
        total = 0.0
        for task, compared in zip(self.problem.coding.tasks, self._comparisons, strict=True):
            if can_learn(task):
                try:
                    scores = self.held_out(self.trial_kernel(kernel, compared, gamma), task, gamma)
                except np.linalg.LinAlgError:
                    return np.inf
                total += self.problem.task_loss(task, scores)
        return total if np.isfinite(total) else np.inf

    def trial_kernel(self, kernel: Kernel, compared: Floats, gamma: float) -> Floats:
        """Return the kernel matrix for one trial of a search. A subclass may give a faster, less exact one."""
        return kernel.of(compared)

    def fit(self, gamma: float, kernel: Kernel) -> Machine:
        """Solve every task with all its rows, and return the machine."""
        solutions = [
            self.solve(kernel.of(compared), task, gamma) if can_learn(task) else None
            for task, compared in zip(self.problem.coding.tasks, self._comparisons, strict=True)
        ]
        return self.assemble(kernel, solutions)

    def held_out_scores(self, gamma: float, kernel: Kernel) -> Floats:
        """Return every score of each row, [rows, scores], from fits that did not see the row."""
        tasks = self.problem.coding.tasks
        if len(tasks) == 1 and can_learn(tasks[0]):
            return self.held_out(self.trial_kernel(kernel, self._comparisons[0], gamma), tasks[0], gamma)
        # A pair of classes never saw the rows of the others, so the machine's own scores will do for those.
        scores = self.fit(gamma, kernel).scores(self.problem.features)
        for task, compared, columns in zip(
            tasks, self._comparisons, np.hsplit(scores, len(tasks)), strict=True
        ):
            if can_learn(task):
                columns[task.rows] = self.held_out(self.trial_kernel(kernel, compared, gamma), task, gamma)
        return scores

    def assemble(self, kernel: Kernel, solutions: Sequence[Coefficients | None]) -> Machine:
        """Join the tasks' solutions into one machine. A task with none always gives its mean target."""
        features = self.problem.features
        alphas = []
        biases = []
        for task, solution in zip(self.problem.coding.tasks, solutions, strict=True):
            alpha = np.zeros((len(features), task.targets.shape[1]))
            if solution:
                alpha[task.rows], bias = solution
            else:
                bias = task.targets.sum(axis=0) / max(1, len(task.rows))
            alphas.append(alpha)
            biases.append(bias)
        alpha = np.hstack(alphas)
        # A machine needs at least one vector.
        support = alpha.any(axis=1) if alpha.any() else np.arange(len(alpha)) == 0
        return Machine(kernel, self.problem.coding.rule, features[support], alpha[support], np.hstack(biases))

    @cached_property
    def _comparisons(self) -> list[Floats]:
        """For each task, the part of its kernel matrix that does not depend on σ², so every trial shares it."""
        features = self.problem.features
        kernel = self.problem.kernel(1)
        return [compare_rows(features[task.rows], kernel) for task in self.problem.coding.tasks]


def compare_rows(rows: Floats, kernel: Kernel) -> Floats:
    """Return what the kernel compares, between each two rows."""
    if kernel.name == "laplacian":  # several times as quick as numpy alone
        return cdist(rows, rows, "cityblock")
    return kernel.compare(rows, rows)


def can_learn(task: Task) -> bool:
    """Return whether the task's targets differ. A fold may lack a class, and leave rows of one side or none."""
    return len(task.rows) > 1 and bool(np.ptp(task.targets, axis=0).any())
