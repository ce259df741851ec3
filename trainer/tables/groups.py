"""Groups the rows of a labelled table that are nearly copies of each other, so that they are held out together."""

from dataclasses import replace

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Ints
from trainer.dataset import Dataset
from trainer.folds import FOLDS, rows_of_folds, unseen_classes
from trainer.tables.cells import EMPTY
from trainer.tables.neighbours import is_log
from trainer.tables.options import Roles
from trainer.tables.table import Column, Table
from trainer.tables.time.columns import time_columns
from trainer.tables.time.reader import read_times

COPIED_SHARE = 0.1  # of the rows; fewer copies than this are not grouped


def given_groups(table: Table, roles: Roles) -> tuple[Ints | None, bool]:
    """Return each row's group, or -1 where it has none, and whether the groups are times in order.

    The rows of a group would give each other away, and so must be held out together.
    """
    if roles.group:
        if roles.split != "auto":
            raise UserError("--group decides the folds; leave out --split")
        return _named_groups(table, table.column(roles.group, "--group")), False
    columns = time_columns(table)
    if roles.split == "shuffle" or (roles.split == "auto" and not (columns or table.options.period)):
        return None, False
    table.notify("rows are held out in blocks of time, since neighbouring rows are much alike")
    if roles.split == "blocks" or not columns or set(table.named(table.options.ignore)) & set(columns):
        return np.arange(len(table)), True
    return _ranks_in_time(table, columns[0]), True


def _named_groups(table: Table, column: Column) -> Ints:
    names, groups = np.unique([text.casefold() for text in column.texts()], return_inverse=True)
    blank = np.array([bool(EMPTY.fullmatch(name)) for name in names])[groups]
    table.report_gaps(column, blank, "left out")
    return np.where(blank, -1, groups)


def _ranks_in_time(table: Table, column: Column) -> Ints:
    """Return each row's place in order of time, or -1. `column` is the one that an error names."""
    times = read_times(table)
    assert times is not None
    unreadable = np.isnan(times)
    if unreadable.mean() > 0.5:
        raise UserError(
            f"'{column.header}' has times such as '{column.sample[0]}', which cannot be read; "
            "give their --time-format, or --split blocks if the rows are in order"
        )
    if unreadable.any():
        table.notify(f"the time cannot be read in {table.rows_text(unreadable)}: left out")
    ranks = np.argsort(np.argsort(times, kind="stable"))
    return np.where(unreadable, -1, ranks)


def with_found_groups(table: Table, data: Dataset) -> Dataset:
    """Return the rows of a table with no time or groups, grouped as far as they give each other away."""
    copies = _groups_of_copies(table, data.rows)
    if not is_log(data):
        return replace(data, groups=copies)
    places = np.arange(len(data.rows))
    how = "in blocks of time"
    if unseen_classes(data, rows_of_folds(replace(data, groups=places, in_time=True), FOLDS, seed=0)).size:
        places = _places_within_classes(data.classes)
        how = "in blocks of time within each class, since a block of the whole table would hide a class"
    table.notify(
        f"neighbouring rows are nearly equal, as in a log, so rows are held out {how}; "
        "if they are separate samples, give --split shuffle"
    )
    if copies is not None:
        _, originals = np.unique(copies, return_index=True)
        places = places[originals][copies]
    return replace(data, groups=places, in_time=True)


def _places_within_classes(classes: Ints) -> Ints:
    """Return an order in which any block takes the same stretch of each class, such as its first fifth."""
    progress = np.empty(len(classes))
    for each in np.unique(classes):
        rows = np.flatnonzero(classes == each)
        progress[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    return np.argsort(np.argsort(progress, kind="stable"))


def _groups_of_copies(table: Table, rows: Floats) -> Ints | None:
    """Group identical rows, if there are too many for chance. A copy must not score its original."""
    distinct, groups = np.unique(rows, axis=0, return_inverse=True)
    possible_rows = np.prod([float(len(np.unique(column))) for column in distinct.T[:20]])
    by_chance = possible_rows < len(rows) ** 2
    if by_chance or len(distinct) > (1 - COPIED_SHARE) * len(rows):
        return None
    table.notify(f"{len(rows) - len(distinct):,} rows are copies of others, so copies are held out together")
    return groups.ravel()
