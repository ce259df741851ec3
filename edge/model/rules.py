"""How scores become a class."""

import math
from typing import Literal

import numpy as np

from edge.model.card import Floats, Ints, Stored

TIE_BREAK = 1e-3  # of a vote, for each unit of score
# Of a vote, for each class. It is more than rounding, so that a full tie goes to the more severe class.
LATER_WINS = 1e-12


class Rule(Stored, frozen=True):
    """How scores become a class. Calling it gives the class of each row.

    cuts: the number of cuts exceeded, by one score or by a score each.
    highest: one score for each class.
    votes, dag: one score for each pair of classes, which is positive where the later class wins.
    change: no class; the one score is a forecast's rise.
    """

    name: Literal["cuts", "highest", "votes", "dag", "change"]
    cuts: tuple[float, ...] = ()

    def __call__(self, scores: Floats) -> Ints:
        if self.name == "cuts":
            return np.sum(scores > self.cuts, axis=1, dtype=np.int64)
        if self.name == "dag":
            return _eliminate(scores)
        return np.argmax(self.strengths(scores), axis=1).astype(np.int64)

    def strengths(self, scores: Floats) -> Floats:
        """Return a number for each class, of which the highest wins. It is for `highest` and `votes`."""
        if self.name == "highest":
            return scores
        votes = np.where(scores > 0, 0.5, -0.5) + TIE_BREAK * np.clip(scores, -1, 1)
        sides = pair_sides(scores.shape[1])
        return votes @ sides + LATER_WINS * np.arange(sides.shape[1])

    def margins(self, scores: Floats) -> Floats:
        """Return how far each row's scores are, at least, from giving another class."""
        nearest_cut = np.abs(scores - (self.cuts or 0)).min(axis=1)
        if self.name in ("cuts", "dag"):
            return nearest_cut
        best_two = np.sort(self.strengths(scores), axis=1)[:, -2:]
        lead = np.diff(best_two)[:, 0]
        return lead if self.name == "highest" else np.minimum(nearest_cut, lead / TIE_BREAK)


def pair_numbers(pairs: int) -> Ints:
    """Return a matrix in which [earlier, later] is that pair's place among the scores.

    Their order is (0, 1), (0, 2), ..., (1, 2), ...
    """
    classes = math.isqrt(2 * pairs) + 1
    numbers = np.zeros((classes, classes), dtype=np.int64)
    numbers[np.triu_indices(classes, 1)] = np.arange(pairs)
    return numbers


def pair_sides(pairs: int) -> Floats:
    """Return the matrix [pairs, classes], with -1 at each pair's earlier class and +1 at its later one."""
    classes = np.eye(math.isqrt(2 * pairs) + 1)
    earlier, later = np.triu_indices(len(classes), 1)
    return classes[later] - classes[earlier]


def _eliminate(scores: Floats) -> Ints:
    """Return the classes by `dag`: the first and last that are left are compared, and the loser leaves."""
    numbers = pair_numbers(scores.shape[1])
    rows = np.arange(len(scores))
    first = np.zeros(len(scores), dtype=np.int64)
    for gap in range(len(numbers) - 1, 0, -1):
        first += scores[rows, numbers[first, first + gap]] > 0
    return first
