"""Which rows of a table would give each other away, and so must be held out together."""

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Ints
from trainer.tables.cells import EMPTY
from trainer.tables.options import Roles
from trainer.tables.table import Table
from trainer.tables.time_columns import time_columns
from trainer.tables.times import read_times

COPIED_SHARE = 0.1


def find_groups(table: Table, roles: Roles) -> tuple[Ints | None, bool]:
    """Each row's group, or -1 where it has none, and whether the groups are moments in order."""
    if roles.group:
        if roles.split != "auto":
            raise UserError("--group decides the folds; leave out --split")
        column = table.column(roles.group, "--group")
        names, groups = np.unique([text.casefold() for text in column.texts()], return_inverse=True)
        blank = np.array([bool(EMPTY.fullmatch(name)) for name in names])[groups]
        table.report_gaps(column, blank, "left out")
        return np.where(blank, -1, groups), False
    columns = time_columns(table)
    if roles.split == "shuffle" or (roles.split == "auto" and not columns):
        return None, False
    table.notify("rows are held out in blocks of time, since neighbouring rows give each other away")
    if roles.split == "blocks" or any(table.find(name) in columns for name in roles.ignore):
        return np.arange(len(table.row_numbers)), True
    times = read_times(table)
    assert times is not None
    if np.isnan(times).mean() > 0.5:
        raise UserError(
            f"'{columns[0].header}' has times such as '{columns[0].sample()[0]}', which cannot be read; "
            "write them as 2024-12-31 23:59, or give --split blocks if the rows are in order"
        )
    if np.isnan(times).any():
        table.notify(f"the time cannot be read in {table.rows_text(np.isnan(times))}: left out")
    return np.where(np.isnan(times), -1, np.argsort(np.argsort(times, kind="stable"))), True


def copies(rows: Floats) -> Ints | None:
    """Groups of identical rows, where there are too many for chance: a copy must not score its original."""
    distinct, groups = np.unique(rows, axis=0, return_inverse=True)
    by_chance = np.prod([float(len(np.unique(column))) for column in distinct.T[:20]]) < len(rows) ** 2
    return None if by_chance or len(distinct) > (1 - COPIED_SHARE) * len(rows) else groups.ravel()
