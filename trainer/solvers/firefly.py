"""A C-SVM whose multipliers and kernel width are one firefly's position (the firefly paper).

The paper's fitness is missing from its text. The SVM's dual would not do: it grows as the kernel narrows, so
the swarm would learn the rows by heart. Here a firefly's loss is the squared hinge of each row's score with
that row's own α left out. A firefly gives only the proportions of the α. Their scale, which is C, and the
bias are fitted to the same scores.

The paper discards a firefly that breaks Σαy = 0, which nearly all do; here its heavier side is scaled down.
Arrays are [fireflies, scores, rows], so that the whole swarm is scored at once.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats, Ints
from edge.model.machine import Machine
from trainer.searches import strategy
from trainer.searches.base import Search
from trainer.solvers.coding import Task
from trainer.solvers.svm import Libsvm

FIREFLIES = 20
ITERATIONS = 200
SHARES = (-0.5, 1.0)  # of C, for each α. One below zero counts as zero, so that a row need not be a vector
WIDTHS = 13  # σ² is rounded to one of so many steps, so that fireflies share their kernel matrices
KEPT_WIDTHS = 4  # whose matrices stay in memory
NEWTON_STEPS = 3
TINY = 1e-300


class Swarm(NamedTuple):
    """The machine that each firefly stands for, and its loss."""

    losses: Floats
    sigma2: Floats
    c: Floats
    solutions: list[tuple[Floats, Floats]]  # for each task: αy, and the biases


class FireflySvm(Libsvm):
    """A C-SVM that one search both tunes and solves."""

    log_sigma2 = (-1.7, 0.7)  # around the median squared distance between rows

    def tune(self, box: Floats) -> tuple[Machine, float, list[tuple[Floats, Floats]]]:
        """Return the best machine, its C, and the search's rounds. `box` has the ranges of log10 C and σ²."""
        recipe = self.problem.recipe
        c_range = np.full(2, recipe.gamma) if recipe.gamma else 10 ** box[0]
        widths = (
            np.full(WIDTHS, recipe.sigma2) if recipe.sigma2 else np.logspace(box[1, 0], box[1, 1], WIDTHS)
        )
        kernels = lru_cache(KEPT_WIDTHS)(self._held_out_kernels)

        def swarm_at(points: Floats) -> Swarm:
            return self._swarm(widths[points[:, 0].round().astype(int)], points[:, 1:], c_range, kernels)

        search = self._search()
        rounds = []
        while not search.done:
            self.problem.on_step()
            swarm = swarm_at(search.ask())
            search.tell(swarm.losses)
            rounds.append((np.log10([swarm.c, swarm.sigma2]).T, swarm.losses))
        best = swarm_at(search.best()[0][None])
        solutions = [(signed[0].T, bias[0]) for signed, bias in best.solutions]
        return self.assemble(self.problem.kernel(best.sigma2[0]), solutions), float(best.c[0]), rounds

    def held_out(self, kernel: Floats, task: Task, gamma: float) -> Floats:
        """Return libsvm's held-out scores, scaled as a firefly's are. A swarm for each fold would be slow."""
        scores = super().held_out(kernel, task, gamma).T
        scale, bias, _ = _best_line(scores, task.targets.T, self.problem.weights[task.rows], np.inf)
        return (scale * scores + bias).T

    def _search(self) -> Search:
        """Return a search whose position is the step of σ², and then each α as a share of its C."""
        recipe = self.problem.recipe
        alpha_count = sum(task.targets.size for task in self.problem.coding.tasks)
        population = recipe.population or FIREFLIES
        return Search(
            strategy("firefly", **recipe.coefficient),
            [(0, WIDTHS - 1)] + [SHARES] * alpha_count,
            population=population,
            budget=recipe.budget or population * ITERATIONS,
            seed=recipe.seed,
            patience=recipe.patience,
            keep_rounds=False,
        )

    def _swarm(
        self, sigma2: Floats, shares: Floats, c_range: Floats, kernels: Callable[[float], list[Floats]]
    ) -> Swarm:
        """Return the machines and the losses of fireflies with these widths and shares."""
        tasks = self.problem.coding.tasks
        signed = self._signed_alphas(shares)
        scores = [np.empty_like(alpha) for alpha in signed]
        for width in np.unique(sigma2):
            alike = sigma2 == width
            for alpha, score, kernel in zip(signed, scores, kernels(width), strict=True):
                score[alike] = np.tensordot(alpha[alike], kernel, axes=(2, 1))

        losses = np.zeros(len(shares))
        c = np.full(len(shares), c_range[0])
        solutions = []
        for task, alpha, score in zip(tasks, signed, scores, strict=True):
            weights = self.problem.weights[task.rows]
            scale, bias, misses = _best_line(score, task.targets.T, weights, c_range[1])
            losses += np.square(misses).sum(axis=1) @ weights
            c = np.maximum(c, scale.max(axis=(1, 2)))
            solutions.append((alpha * scale, bias[..., 0]))
        return Swarm(losses / shares.shape[1], sigma2, c, solutions)

    def _signed_alphas(self, shares: Floats) -> list[Floats]:
        """Return each task's αy for a C of 1."""
        tasks = self.problem.coding.tasks
        ends = np.cumsum([task.targets.size for task in tasks])
        signed = []
        for task, part in zip(tasks, np.split(np.maximum(shares, 0), ends[:-1], axis=1), strict=True):
            sides = task.targets.T
            alpha = part.reshape(len(shares), *sides.shape) * self.problem.weights[task.rows]
            signed.append(_balanced(alpha, sides))
        return signed

    def _held_out_kernels(self, sigma2: float) -> list[Floats]:
        """Return each task's kernel matrix, with each row's own α, or its whole block's, left out."""
        kernel = self.problem.kernel(sigma2)
        return [
            _without_own_group(kernel.of(compared), self._groups(task.rows))
            for task, compared in zip(self.problem.coding.tasks, self._comparisons, strict=True)
        ]

    def _groups(self, rows: Ints) -> Ints:
        """Return a number for each row, which is the same for rows that are left out together."""
        blocks = self.problem.blocks
        return rows if blocks is None or len(np.unique(blocks[rows])) < 2 else blocks[rows]


def _without_own_group(kernel: Floats, groups: Ints) -> Floats:
    """Return the matrix with each row's mean over the other groups in place of its own group.

    Zeros there would break Σαy = 0, and under a wide kernel would push every row towards the wrong side.
    """
    own = groups[:, None] == groups
    others = np.maximum(1, len(groups) - own.sum(axis=1, keepdims=True))
    np.copyto(kernel, kernel.sum(axis=1, where=~own, keepdims=True) / others, where=own)
    return kernel


def _balanced(alpha: Floats, sides: Floats) -> Floats:
    """Return αy, with the heavier side scaled down so that Σαy = 0."""
    positive = _row_sum(alpha * (sides > 0))
    negative = _row_sum(alpha * (sides < 0))
    lighter = np.minimum(positive, negative)
    return alpha * np.where(sides > 0, lighter / (positive + TINY), -lighter / (negative + TINY))


def _best_line(scores: Floats, sides: Floats, weights: Floats, most: float) -> tuple[Floats, Floats, Floats]:
    """Return the scale, up to `most`, and the bias with the least squared hinge, and each row's hinge.

    Each Newton step is a least-squares line through the rows that are still inside the margin.
    """
    counted = np.broadcast_to(weights, scores.shape)
    for _ in range(NEWTON_STEPS):
        total = _row_sum(counted) + TINY
        mean_score = _row_sum(counted * scores) / total
        deviations = scores - mean_score
        weighted = counted * deviations
        scale = np.clip(_row_sum(weighted * sides) / (_row_sum(weighted * deviations) + TINY), 0, most)
        bias = _row_sum(counted * sides) / total - scale * mean_score
        misses = np.maximum(0, 1 - sides * (scale * scores + bias))
        inside = np.sign(misses)
        # With rows of only one side left, the next line would be flat.
        both_sides = np.abs(_row_sum(inside * sides)) < _row_sum(inside)
        counted = np.where(both_sides, weights * inside, counted)
    return scale, bias, misses


def _row_sum(values: Floats) -> Floats:
    return values.sum(axis=-1, keepdims=True)
