"""Turns classes into the two-sided problems, or the one regression, that a machine can solve."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from edge.model.card import Floats, Ints
from edge.model.rules import Rule
from trainer.dataset import Dataset
from trainer.recipe import Recipe

# `--multiclass auto` is one against one within these bounds, and else one against the rest.
PAIRWISE_FROM_ROWS = 50
PAIRWISE_UP_TO_CLASSES = 12


class Task(NamedTuple):
    """Scores that are learned from the same rows."""

    rows: Ints
    targets: Floats  # [rows, scores]


class Coding(NamedTuple):
    """The tasks that stand for a set of classes, and the rule that turns their scores back into a class."""

    tasks: list[Task]
    rule: Rule
    ends: tuple[float, float] = (-1, 1)  # the lowest and highest target

    def past_target(self, targets: Floats, scores: Floats) -> np.ndarray:
        """Return where a score overshoots the lowest or highest target, and so is still the right class."""
        low, high = self.ends
        return ((targets == high) & (scores > high)) | ((targets == low) & (scores < low))


def choose_coding(data: Dataset, recipe: Recipe) -> Coding:
    """Choose the coding for this data and recipe, and return it with its targets."""
    count = len(data.labels)
    if data.targets is not None:
        return Coding([_task_of_all_rows(data.targets[:, None])], Rule("change"), (-np.inf, np.inf))
    scheme = recipe.multiclass
    if count == 2 or (scheme == "auto" and data.ordered):
        if count > 2 and recipe.machine == "lssvm":
            return _regression_on_levels(data.classes, count)
        return _above_each_level(data.classes, count)
    if scheme == "auto":
        pairwise = len(data.classes) >= PAIRWISE_FROM_ROWS and count <= PAIRWISE_UP_TO_CLASSES
        scheme = "ovo" if pairwise else "ovr"
    if scheme in ("ovr", "fuzzy"):
        # The fuzzy membership of a class, min(1, its score, minus each other score), peaks at the highest score.
        return one_against_rest(data.classes, count)
    return _one_against_one(data.classes, count, Rule("votes" if scheme == "ovo" else "dag"))


def one_against_rest(classes: Ints, count: int) -> Coding:
    """Return the coding with a score for each class, where the highest wins."""
    is_class = classes[:, None] == np.arange(count)
    return Coding([_task_of_all_rows(_sides(is_class))], Rule("highest"))


def _one_against_one(classes: Ints, count: int, rule: Rule) -> Coding:
    tasks = []
    for first, second in combinations(range(count), 2):
        rows = np.flatnonzero(np.isin(classes, (first, second)))
        tasks.append(Task(rows, _sides(classes[rows, None] == second)))
    return Coding(tasks, rule)


def _regression_on_levels(classes: Ints, count: int) -> Coding:
    """Return the coding whose one score is the level's number, cut half way between levels."""
    cuts = tuple(level + 0.5 for level in range(count - 1))
    return Coding([_task_of_all_rows(classes[:, None].astype(float))], Rule("cuts", cuts), (0, count - 1))


def _above_each_level(classes: Ints, count: int) -> Coding:
    """Return the coding with a score for each level but the last, which says whether a row is above it."""
    is_above = classes[:, None] > np.arange(count - 1)
    return Coding([_task_of_all_rows(_sides(is_above))], Rule("cuts", (0.0,) * (count - 1)))


def _task_of_all_rows(targets: Floats) -> Task:
    return Task(np.arange(len(targets)), targets)


def _sides(flags: np.ndarray) -> Floats:
    return np.where(flags, 1.0, -1.0)
