"""Channels that are sampled on rows of their own, so that their empty cells are no gaps."""

from dataclasses import replace

import numpy as np

from edge.model.card import Floats
from trainer.tables.cells import flags
from trainer.tables.table import Column, Table

HELD_PERIODS = 1.5  # how long a sample is repeated, in its channel's usual time between samples


def names_on_own_rows(table: Table) -> set[str]:
    """Return the columns that have a value only now and then, and those that are empty only in such rows."""
    partly_empty = [c for c in table.columns if 0 < c.cells.null_count < len(table) and c.holds_numbers]
    filled = {column.name: flags(column.cells.is_valid()) for column in partly_empty}
    sparse = {
        name for name, has in filled.items() if has.mean() <= 0.5 and np.count_nonzero(np.diff(has)) > 2
    }
    if not sparse:
        return set()
    of_others = np.any([filled[name] for name in sparse], axis=0)
    return sparse | {name for name, has in filled.items() if of_others[~has].mean() >= 0.9}


def with_own_rows(table: Table, names: set[str]) -> Table:
    """Return the table with these columns marked as sampled on rows of their own."""
    columns = [replace(c, own_rows=True) if c.name in names and not c.own_rows else c for c in table.columns]
    return replace(table, columns=columns)


def sampled(column: Column) -> np.ndarray:
    """Return the rows in which the column's channel was sampled, whether or not that gave a number."""
    return flags(column.cells.is_valid()) if column.own_rows else np.ones(len(column.cells), dtype=bool)


def with_standing_values(table: Table, times: Floats) -> Table:
    """Return the table with each sample repeated in the rows below it, until its channel's next one is overdue.

    Only the numbers are filled in. The cells stay empty, so no label is ever made up.
    """
    columns = []
    for column in table.columns:
        if column.own_rows and column.cells.null_count and column.holds_numbers and not column.problem:
            column = replace(column, values=_standing(table.numbers(column), sampled(column), times))
        columns.append(column)
    return replace(table, columns=columns)


def _standing(values: Floats, is_sample: np.ndarray, times: Floats) -> Floats:
    steps = np.diff(times[is_sample])
    if not np.any(steps > 0):
        return values
    last = np.maximum.accumulate(np.where(is_sample, np.arange(len(values)), 0))
    age_s = times - times[last]
    return np.where(
        (age_s >= 0) & (age_s <= HELD_PERIODS * np.median(steps[steps > 0])), values[last], values
    )
