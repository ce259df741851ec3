"""An LS-SVM whose score cannot fall as an input moves to its dangerous side.

A candidate vector gives two kernels. One is 1 once the air is at least as bad as the vector on every input, and
the other once it is at least as good. The first gets an α of at least 0 and the second of at most 0, and a linear
term slopes towards danger. That is ridge least squares with signs, which leaves most α at 0.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from edge.model.card import Floats
from edge.model.machine import Kernel, Machine
from trainer.solvers import ridge
from trainer.solvers.base import Problem, Solver

ROWS_AS_CANDIDATES = 30
STEPS_AN_INPUT = 5  # candidates that look at one input alone, as a limit does
MOST_STEPS = 100
CORNER_SHARES = (0.0, 0.03, 0.1, 0.2)  # of the rows that a corner leaves out on each input
MOST_CORNER_LEVELS = 8
USUAL_SPAN = 4  # from the lowest level to the highest
FAR = 2.0  # from the middle of a feature, and so past any value that is held at its margin
LINEAR_SCALE = 3.0  # a straight slope is the likeliest shape, so it is penalised less
VECTOR_COST = 0.3  # for each unit of α, so that a vector which adds little is left out
# A level stands for a stretch of air, so a score this near to it is right, and such a row weighs less.
BAND = 0.2
RIGHT_WEIGHT = 0.1
# A wrong label misses by far. Squared, a few of those would lift all clean air to the next level.
FAR_MISS = 0.4
REWEIGHTINGS = 4


class Solution(NamedTuple):
    """A fit. Its sizes are at least 0, and belong to the columns of the design."""

    sizes: Floats
    bias: float
    held_out: Floats  # [rows, 1]


class MonotoneLssvm(Solver):
    """Fits one score to ordered levels, with at most `most_vectors` vectors."""

    log_sigma2 = (-3.0, 0.5)
    budget = 18

    def __init__(self, problem: Problem, most_vectors: int | None = None) -> None:
        super().__init__(problem)
        self.most_vectors = most_vectors
        self.vectors, self.directions, self.signs = _candidates(problem)
        sides = problem.sides
        each = LINEAR_SCALE * np.eye(len(sides))
        self.slopes = np.c_[each[:, sides >= 0], -each[:, sides <= 0]]  # an input with no side gets both

        self.costs = np.r_[np.full(len(self.vectors), VECTOR_COST), np.zeros(self.slopes.shape[1])]

        [task] = problem.coding.tasks
        lowest, highest = problem.coding.ends
        self.levels = task.targets
        # Many levels are each a narrow stretch of air, which needs a closer fit.
        self.log_gamma = (-1.5, 1.5 + 2 * math.log10(max(1, (highest - lowest) / USUAL_SPAN)))
        self.band = (
            np.where(self.levels == lowest, -np.inf, self.levels - BAND),
            np.where(self.levels == highest, np.inf, self.levels + BAND),
        )

    def loss(self, gamma: float, kernel: Kernel) -> float:
        """Return the held-out loss, raised for each term in use, since those were chosen with every row in view."""
        solution = self._solve(self._design(kernel), gamma)
        misses = np.abs(solution.held_out - solution.held_out.clip(*self.band))[:, 0]
        loss = float(np.average(np.square(misses) * _huber_weights(misses), weights=self.problem.weights))
        return loss * (1 + np.count_nonzero(solution.sizes) / len(misses))

    def held_out_scores(self, gamma: float, kernel: Kernel) -> Floats:
        return self._solve(self._design(kernel), gamma).held_out

    def fit(self, gamma: float, kernel: Kernel) -> Machine:
        solution = self._solve_within_cap(gamma, kernel)
        sizes, slope_sizes = np.split(solution.sizes, [len(self.vectors)])
        kept = np.flatnonzero(sizes) if sizes.any() else [0]  # a machine needs at least one vector
        return Machine(
            kernel,
            self.problem.coding.rule,
            self.vectors[kept],
            (self.signs * sizes)[kept, None],
            np.array([solution.bias]),
            directions=self.directions[kept],
            linear=self.slopes @ slope_sizes[:, None],
        )

    def _solve_within_cap(self, gamma: float, kernel: Kernel) -> Solution:
        count = len(self.vectors)
        design = self._design(kernel)
        solution = self._solve(design, gamma)
        most = self.most_vectors or count
        while (used := np.count_nonzero(solution.sizes[:count])) > most:
            # Those that move the score least go, a few at a time, so that the others can make up for them.
            effects = solution.sizes[:count] * design[:, :count].std(axis=0)
            design[:, np.argsort(-effects)[max(most, used * 3 // 4) :]] = 0
            solution = self._solve(design, gamma)
        return solution

    def _solve(self, design: Floats, gamma: float) -> Solution:
        targets, weights = self.levels, self.problem.weights
        sizes, bias = _signed_least_squares(design, targets, weights, gamma, self.costs)
        for _ in range(REWEIGHTINGS):
            scores = design @ sizes[:, None] + bias
            targets = scores.clip(*self.band)
            misses = np.abs(targets - scores)[:, 0]
            weights = self.problem.weights * np.where(misses == 0, RIGHT_WEIGHT, _huber_weights(misses))
            sizes, bias = _signed_least_squares(design, targets, weights, gamma, self.costs)
        used = ridge.with_ones(design[:, sizes > 0])
        penalty = np.diag(np.r_[np.full(used.shape[1] - 1, 1 / gamma), 0])
        return Solution(sizes, bias, ridge.held_out(used, targets, weights, penalty, self.problem.blocks))

    def _design(self, kernel: Kernel) -> Floats:
        """Return the columns [rows, terms]. None of them falls as an input worsens."""
        return np.c_[kernel.of(self._distances) * self.signs, self.problem.features @ self.slopes]

    @cached_property
    def _distances(self) -> Floats:
        return self.problem.kernel(1).compare(self.problem.features, self.vectors, self.directions)


def _huber_weights(misses: Floats) -> Floats:
    """Return each row's weight in Huber's loss, so that a far miss costs its size and not its square."""
    return FAR_MISS / np.maximum(misses, FAR_MISS)


def _signed_least_squares(
    design: Floats, targets: Floats, weights: Floats, gamma: float, costs: Floats
) -> tuple[Floats, float]:
    """Return the sizes, none below 0, and the bias, that minimise γ Σ w (y - Φβ - b)² + |β|² + 2 costs·β."""
    means = weights @ design / weights.sum()
    mean_target = float(weights @ targets[:, 0] / weights.sum())
    equations = ridge.normal_equations(design - means, targets - mean_target, weights)
    lower = ridge.factor(equations, np.eye(len(means)) / gamma)
    whitened = solve_triangular(lower, equations[:, -1] - costs / gamma, lower=True, check_finite=False)
    sizes, _ = nnls(lower.T, whitened, maxiter=30 * len(means))
    return sizes, mean_target - float(means @ sizes)


def _candidates(problem: Problem) -> tuple[Floats, Floats, Floats]:
    """Return the candidate vectors, their directions, and the sign that the α of each may have."""
    sides = problem.sides
    rows = np.unique(problem.sample(ROWS_AS_CANDIDATES).features, axis=0)
    vectors, directions, signs = [], [], []
    for sign in (1.0, -1.0):
        limits = np.vstack([_steps(problem), _corners(problem, sign)])
        # A limit that passes over an input is so far out on it that no gap counts.
        one_sided = sign * np.where(sides == 0, 1, sides)
        vectors += [rows, np.where(np.isnan(limits), 0.5 - FAR * one_sided, limits)]
        directions += [np.tile(sign * sides, (len(rows), 1)), np.tile(one_sided, (len(limits), 1))]
        signs.append(np.full(len(rows) + len(limits), sign))
    return np.vstack(vectors), np.vstack(directions), np.concatenate(signs)


def _steps(problem: Problem) -> Floats:
    """Return limits on one input each, with NaN for the others: evenly spread quantiles of those with a side."""
    sided = np.flatnonzero(problem.sides)
    count = min(STEPS_AN_INPUT, MOST_STEPS // max(1, len(sided)))
    values = np.quantile(problem.features[:, sided], np.arange(1, count + 1) / (count + 1), axis=0)
    steps = np.full((values.size, len(problem.sides)), np.nan)
    steps[np.arange(values.size), np.tile(sided, count)] = values.ravel()
    return steps


def _corners(problem: Problem, sign: float) -> Floats:
    """Return limits on all the inputs that have a side, around the rows at a level or beyond it.

    With the sign -1 they hold the rows up to a level. Many tables grade the air so, by its worst channel.
    """
    turned = sign * problem.sides
    ranks = sign * problem.classes
    upper_ranks = np.unique(ranks)[1:]
    corners = [
        np.quantile(problem.features[ranks >= rank] * turned, CORNER_SHARES, axis=0) * turned
        for rank in upper_ranks[:: 1 + len(upper_ranks) // (MOST_CORNER_LEVELS + 1)]
    ]
    return np.where(turned == 0, np.nan, np.reshape(corners, (-1, len(turned))))
