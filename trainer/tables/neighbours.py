"""Telling a log, whose neighbouring rows give each other away, from a table that is merely sorted."""

import math

import numpy as np

from edge.model.card import Floats, Ints
from edge.quantities import quantity_in
from trainer.dataset import Dataset

FEWEST_PAIRS = 30  # of neighbouring rows; fewer are often alike by chance
MOST_PAIRS = 2000
NEARLY_EQUAL = 0.5  # of the distance between any two rows of a class
SORTED_VALUES = 20  # a log may well climb through fewer values than this without one fall


def is_log(data: Dataset) -> bool:
    """Return whether most rows have the class of the next one, and nearly its readings.

    Readings are compared within classes, since a table that is merely sorted by class gives nothing away.
    """
    moves = (data.rows[:-1] != data.rows[1:]).any(axis=1)  # exact copies are held out together anyway
    firsts = np.flatnonzero(moves & (data.classes[:-1] == data.classes[1:]))
    if len(firsts) < max(FEWEST_PAIRS, moves.sum() / 2):
        return False
    firsts = firsts[:: math.ceil(len(firsts) / MOST_PAIRS)]
    rows = data.rows[firsts]
    steps = data.rows[firsts + 1] - rows
    if not _are_small(steps, rows, data.classes[firsts]):
        return False
    return not (_is_sorted_by_a_reading(data, steps) or _is_grid(data.rows))


def _are_small(steps: Floats, rows: Floats, classes: Ints) -> bool:
    """Return whether the steps are much shorter than those between any two rows of a class."""
    order = np.lexsort((np.random.default_rng(0).random(len(rows)), classes))
    any_two = np.diff(rows[order], axis=0)[np.diff(classes[order]) == 0]
    if len(any_two) < FEWEST_PAIRS:
        return False
    spans = np.ptp(rows, axis=0)
    spans = np.where(spans > 0, spans, np.inf)  # a constant channel counts for nothing

    def median_distance(differences: Floats) -> float:
        return float(np.median(np.abs(differences / spans).sum(axis=1)))

    return median_distance(steps) < NEARLY_EQUAL * median_distance(any_two)


def _is_sorted_by_a_reading(data: Dataset, steps: Floats) -> bool:
    """Return whether a reading only ever moves one way. A column of unknown meaning may be a log's clock."""
    for channel, own_steps in zip(data.inputs, steps.T, strict=True):
        is_reading = channel.danger or quantity_in(channel.name)
        rises, falls = np.sum(own_steps > 0), np.sum(own_steps < 0)
        if is_reading and min(rises, falls) == 0 and max(rises, falls) >= SORTED_VALUES:
            return True
    return False


def _is_grid(rows: Floats) -> bool:
    """Return whether there is one row for each combination of values, as in a planned experiment."""
    counts = [len(np.unique(column)) for column in rows.T]
    return len(counts) > 1 and math.prod(counts) == len(rows)
