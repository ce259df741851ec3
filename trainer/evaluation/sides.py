"""Finding the channels whose labels fall as they move to their dangerous side.

The level is regressed on the ranks of all the channels, so each trend is the one with the others held equal.
Label noise has no trend, and so is not found.
"""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr

from edge.model.card import Floats, Ints
from trainer.dataset import Dataset, ranks

MOST_ROWS = 2000
MOST_CHANNELS_IN_HALVES = 32  # each half of a channel's range takes a regression of its own
LEAST_CORRELATION = 0.3  # a weaker trend costs a model little, and can come from a curve in another channel
CHANCE = 0.01  # of any finding in a table that has only noise
PAIRED_ROWS = 400

Part = Literal["whole", "mild half", "dangerous half"]


class ContrarySide(NamedTuple):
    """A channel whose labels contradict its dangerous side."""

    column: int
    part: Part  # of its range
    middle: float  # the reading that divides the halves
    correlation: float  # of the level with its danger, given the other channels
    # Two rows by index. The first is at least as bad on every channel with a side, and has the lower label.
    pair: tuple[int, int] | None


class Trend(NamedTuple):
    """The partial correlation of the levels with one channel."""

    correlation: float
    chance: float  # that noise alone gives one so far below zero


Candidate = tuple[Part, Ints, Trend]  # a part of a range, its rows, and the trend in them


def contrary_sides(data: Dataset) -> list[ContrarySide]:
    """Return the channels whose labels plainly fall towards danger, the plainest first."""
    sided = [column for column, channel in enumerate(data.inputs) if channel.danger]
    if not (data.ordered and sided):
        return []
    chosen = np.arange(0, len(data.rows), math.ceil(len(data.rows) / MOST_ROWS))
    _, firsts = np.unique(np.c_[data.rows, data.classes][chosen], axis=0, return_index=True)
    chosen = chosen[np.sort(firsts)]  # a copy of a row is no more evidence
    sample = data.subset(chosen)
    design = np.hstack([_badness(sample), *_category_columns(sample)])
    whole = _trends(design, sample.classes)
    in_halves = len(sided) <= MOST_CHANNELS_IN_HALVES
    most_chance = CHANCE / len(sided) / (3 if in_halves else 1)
    found = []
    for column in sided:
        candidates: list[Candidate] = [("whole", np.arange(len(chosen)), whole[column])]
        if in_halves:
            candidates += _falling_halves(design, sample.classes, column)
        for part, rows, trend in candidates:
            if trend.correlation < -LEAST_CORRELATION and trend.chance < most_chance:
                middle = float(np.median(sample.rows[:, column]))
                pair = _plainest_pair(data, chosen[rows], column)
                found.append(ContrarySide(column, part, middle, trend.correlation, pair))
                break
    return sorted(found, key=lambda side: side.correlation)


def _falling_halves(design: Floats, levels: Ints, column: int) -> Iterator[Candidate]:
    """Yield each half of a column's range in which the labels fall, even with no other channel held equal.

    Where channels move together, a half has too little else to tell their trends apart.
    """
    is_mild = design[:, column] <= np.median(design[:, column])
    halves: dict[Part, Ints] = {
        "dangerous half": np.flatnonzero(~is_mild),
        "mild half": np.flatnonzero(is_mild),
    }
    for part, rows in halves.items():
        [alone] = _trends(design[rows, column, None], levels[rows])
        if alone.correlation < 0:
            yield part, rows, _trends(design[rows], levels[rows])[column]


def _badness(data: Dataset) -> Floats:
    """Return each reading's rank from 0 to 1, turned so that a higher one is worse."""
    signs = np.array([-1 if channel.danger == "low" else 1 for channel in data.inputs])
    return np.column_stack([ranks(values) for values in (signs * data.rows).T]) / len(data.rows)


def _category_columns(data: Dataset) -> list[np.ndarray]:
    """Return a column for each value of each category, since the order of the values means nothing."""
    return [
        values[:, None] == np.unique(values)
        for channel, values in zip(data.inputs, data.rows.T, strict=True)
        if channel.categories
    ]


def _trends(design: Floats, levels: Ints) -> list[Trend]:
    """Return the partial correlation of the levels with each column."""
    rows, columns = design.shape
    freedom = rows - columns - 1
    if freedom < 2 or not np.ptp(levels):
        return [Trend(0.0, 1.0)] * columns
    centred = np.column_stack([design, levels])
    centred -= centred.mean(axis=0)
    precision = np.linalg.inv(centred.T @ centred + 1e-6 * np.eye(columns + 1))  # columns may be copies
    correlations = -precision[-1, :-1] / np.sqrt(precision[-1, -1] * np.diagonal(precision)[:-1])
    t_values = correlations * np.sqrt(freedom / np.maximum(1 - correlations**2, 1e-12))
    return list(map(Trend, correlations.tolist(), stdtr(freedom, t_values).tolist()))


def _plainest_pair(data: Dataset, rows: Ints, column: int) -> tuple[int, int] | None:
    """Return two of the rows that contradict the column's side, and that differ least in the other channels."""
    rows = rows[:: math.ceil(len(rows) / PAIRED_ROWS)]
    sample = data.subset(rows)
    contradicts = sample.classes[:, None] < sample.classes
    distances = np.zeros(contradicts.shape)
    for index, values in enumerate(_badness(sample).T):
        worse_by = values[:, None] - values
        if index == column:
            contradicts &= worse_by > 0
            continue
        if data.inputs[index].danger:
            contradicts &= worse_by >= 0
        distances += np.abs(worse_by)
    if not contradicts.any():
        return None
    worse, milder = divmod(int(np.where(contradicts, distances, np.inf).argmin()), len(rows))
    return int(rows[worse]), int(rows[milder])
