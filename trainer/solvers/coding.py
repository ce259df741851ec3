"""From classes to the two-sided problems, or the one regression, that a machine can solve."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats, Ints
from edge.model.rules import Rule
from trainer.dataset import Dataset
from trainer.recipe import Recipe

PAIRWISE_FROM_ROWS = 50
PAIRWISE_UP_TO_CLASSES = 12


class Task(NamedTuple):
    """Scores that are learned from the same rows."""

    rows: Ints
    targets: Floats  # [rows, scores]


class Coding(NamedTuple):
    tasks: list[Task]
    rule: Rule
    ends: tuple[float, float] = (-1, 1)  # the lowest and highest target

    def past_target(self, targets: Floats, scores: Floats) -> np.ndarray:
        """Where a score overshoots the lowest or highest target, and so is still the right class."""
        low, high = self.ends
        return (targets == high) & (scores > high) | (targets == low) & (scores < low)


def code(data: Dataset, recipe: Recipe) -> Coding:
    count, everything, classes = len(data.labels), np.arange(len(data.classes)), data.classes[:, None]
    if data.targets is not None:
        return Coding([Task(everything, data.targets[:, None])], Rule("change"), (-np.inf, np.inf))
    scheme = recipe.multiclass
    if count == 2 or (scheme == "auto" and data.ordered):
        if count > 2 and recipe.machine == "lssvm":
            cuts = tuple(level + 0.5 for level in range(count - 1))
            return Coding([Task(everything, classes.astype(float))], Rule("cuts", cuts), (0, count - 1))
        above_each = _sides(classes > np.arange(count - 1))
        return Coding([Task(everything, above_each)], Rule("cuts", (0.0,) * (count - 1)))
    if scheme == "auto":
        pairwise = len(classes) >= PAIRWISE_FROM_ROWS and count <= PAIRWISE_UP_TO_CLASSES
        scheme = "ovo" if pairwise else "ovr"
    if scheme in ("ovr", "fuzzy"):
        # The fuzzy membership of a class, min(1, its score, minus each other score), peaks at the highest score.
        return one_against_rest(data.classes, count)
    tasks = []
    for pair in combinations(range(count), 2):
        rows = np.flatnonzero(np.isin(data.classes, pair))
        tasks.append(Task(rows, _sides(classes[rows] == pair[1])))
    return Coding(tasks, Rule("votes" if scheme == "ovo" else "dag"))


def one_against_rest(classes: Ints, count: int) -> Coding:
    return Coding(
        [Task(np.arange(len(classes)), _sides(classes[:, None] == np.arange(count)))], Rule("highest")
    )


def _sides(flags: np.ndarray) -> Floats:
    return np.where(flags, 1.0, -1.0)
