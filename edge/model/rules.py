"""How scores become a class."""

import math
from typing import Literal

import numpy as np

from edge.model.card import Floats, Ints, Stored

TIE_BREAK = 1e-3  # of a vote, for each unit of score


class Rule(Stored, frozen=True):
    """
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
        """For `highest` and `votes`, a number for each class."""
        if self.name == "highest":
            return scores
        sides = pair_sides(scores.shape[1])
        return (np.where(scores > 0, 0.5, -0.5) + TIE_BREAK * np.clip(scores, -1, 1)) @ sides

    def margins(self, scores: Floats) -> Floats:
        """How far each row's scores are, at least, from giving another class."""
        nearest_cut = np.abs(scores - (self.cuts or 0)).min(axis=1)
        if self.name in ("cuts", "dag"):
            return nearest_cut
        lead = np.diff(np.sort(self.strengths(scores), axis=1)[:, -2:])[:, 0]
        return lead if self.name == "highest" else np.minimum(nearest_cut, lead / TIE_BREAK)


def pair_numbers(pairs: int) -> Ints:
    """[earlier, later] gives that pair's place among the scores: (0, 1), (0, 2), ..., (1, 2), ..."""
    classes = math.isqrt(2 * pairs) + 1
    numbers = np.zeros((classes, classes), dtype=np.int64)
    numbers[np.triu_indices(classes, 1)] = np.arange(pairs)
    return numbers


def pair_sides(pairs: int) -> Floats:
    """For each pair, -1 at its earlier class and +1 at its later one."""
    classes = np.eye(math.isqrt(2 * pairs) + 1)
    earlier, later = np.triu_indices(len(classes), 1)
    return classes[later] - classes[earlier]


def _eliminate(scores: Floats) -> Ints:
    """The first and last classes still standing meet, and the loser leaves."""
    numbers, rows = pair_numbers(scores.shape[1]), np.arange(len(scores))
    first = np.zeros(len(scores), dtype=np.int64)
    for gap in range(len(numbers) - 1, 0, -1):
        first += scores[rows, numbers[first, first + gap]] > 0
    return first
