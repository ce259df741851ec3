"""From a table to a dataset: which rows are whole, and what the labels are."""

from collections.abc import Mapping, Sequence

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input, Ints
from edge.text import listed
from trainer.dataset import Dataset, varies
from trainer.tables import data_checks
from trainer.tables.cells import EMPTY
from trainer.tables.inputs import input_columns, read_input, spelled_alike
from trainer.tables.options import MAX_CELLS, MAX_COLUMNS, Roles
from trainer.tables.table import Column, Table
from trainer.tables.time_columns import time_columns
from trainer.tables.times import read_times

MIN_ROWS = 4
MAX_CLASSES = 100
COPIED_SHARE = 0.1


def labelled_dataset(table: Table, roles: Roles) -> Dataset:
    label = table.column(roles.label, "--label")
    texts = spelled_alike(table, label, roles.levels)
    gaps = {label.header: np.array([not text for text in texts])}
    table.report_gaps(label, gaps[label.header], "left out")

    inputs, values = [], []
    for column in input_columns(table, roles, label):
        if found := read_input(table, column, roles):
            inputs.append(found[0])
            values.append(found[1])
            gaps[column.header] = np.isnan(found[1])
            table.report_gaps(column, gaps[column.header], "left out")
    groups, in_time = find_groups(table, roles)
    if groups is not None:
        gaps["the time" if in_time else roles.group or ""] = groups < 0
    whole = _whole_rows(gaps, labelled=~gaps[label.header])
    texts = [text for text, keep in zip(texts, whole, strict=True) if keep]
    labels = _labels(texts, label, roles.levels)

    varied = varies(np.column_stack(values)[whole]).tolist() if values else []
    for channel in (channel for channel, keep in zip(inputs, varied, strict=True) if not keep):
        table.notify(f"'{channel.name}' never changes, so it is left out")
    if not any(varied):
        raise UserError("no column is left to learn from; add a column of readings that vary")
    kept = tuple(channel for channel, keep in zip(inputs, varied, strict=True) if keep)
    if sideless := [
        channel.name for channel in kept if roles.levels and not (channel.danger or channel.categories)
    ]:
        table.notify(
            f"no dangerous side is known for {listed(sideless)}, "
            "so a reading far from the table gets no class; --danger declares one"
        )
    index = {text: number for number, text in enumerate(labels)}
    classes = np.array([index[text] for text in texts])
    rows, numbers = np.column_stack(values)[whole][:, varied], np.array(table.row_numbers)[whole]
    if groups is not None:
        groups = groups[whole]
    elif roles.split == "auto" and (groups := copies(rows)) is not None:
        table.notify(
            f"{len(rows) - groups.max() - 1:,} rows are copies of others, so copies are held out together"
        )
    _refuse_too_many_features(kept, len(rows))
    data = Dataset(kept, rows, classes, labels, bool(roles.levels), numbers, groups, in_time)
    data_checks.report_wild_values(table, data, whole)
    data_checks.report_leaks(table, data)
    return data


def _refuse_too_many_features(inputs: Sequence[Input], rows: int) -> None:
    features = sum(len(channel.categories) or 1 for channel in inputs)
    if features > MAX_COLUMNS or features * rows > MAX_CELLS:
        raise UserError(
            f"with a column for each category's value it has {features:,} columns, and the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells; --ignore the largest categories"
        )


def _whole_rows(gaps: Mapping[str, np.ndarray], labelled: np.ndarray) -> np.ndarray:
    whole: np.ndarray = ~np.any(list(gaps.values()), axis=0)
    if 2 * whole.sum() < labelled.sum():
        worst = max(gaps, key=lambda header: gaps[header][labelled].sum())
        raise UserError(
            f"only {whole.sum():,} of {len(whole):,} rows have every value; "
            f"fill in '{worst}', which lacks {gaps[worst].sum():,}, or --ignore it"
        )
    if whole.sum() < MIN_ROWS:
        raise UserError(
            f"only {whole.sum()} rows have a label and every value; a model needs at least {MIN_ROWS}"
        )
    return whole


def _labels(texts: list[str], column: Column, levels: tuple[str, ...]) -> tuple[str, ...]:
    found = sorted(set(texts))
    if len(found) > MAX_CLASSES or len(found) > max(10, 0.8 * len(texts)):
        raise UserError(
            f"'{column.header}' has {len(found):,} different values in {len(texts):,} rows, so it is a "
            f"measurement and not a class; grade it into at most {MAX_CLASSES} classes, or choose another --label"
        )
    if len(found) < 2:
        raise UserError(f"every row of '{column.header}' is '{found[0]}'; add rows of another class")
    if not levels:
        return tuple(found)
    by_case = {text.casefold(): text for text in found}
    labels = tuple(level if level in found else by_case.get(level.casefold(), level) for level in levels)
    if len(set(labels)) < len(labels):
        raise UserError("--levels names a level twice; name each once, from the safest to the most severe")
    for text in found:
        if text not in labels:
            raise UserError(
                f"'{column.header}' has the label '{text}', which --levels lacks; add it there, or fix those rows"
            )
    return labels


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
