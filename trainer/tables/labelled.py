"""Makes a dataset from a table: its complete rows, its labels, and the rows that are held out together."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.text import comma_list
from trainer.dataset import Dataset, varies
from trainer.tables import data_checks
from trainer.tables.groups import given_groups, with_found_groups
from trainer.tables.inputs import input_columns, normalised_texts, read_input
from trainer.tables.options import MAX_CELLS, MAX_COLUMNS, Roles
from trainer.tables.table import Column, Table

MIN_ROWS = 4
MAX_CLASSES = 100


def labelled_dataset(table: Table, roles: Roles) -> Dataset:
    """Return the table's complete rows, ready to train on. The user is told of all that is left out."""
    label = table.column(roles.label, "--label")
    texts = normalised_texts(table, label, roles.levels)
    gaps = {label.header: np.array([not text for text in texts])}  # by column, the rows with no value
    table.report_gaps(label, gaps[label.header], "left out")

    inputs = []
    columns = []
    for column in input_columns(table, roles, label):
        if found := read_input(table, column, roles):
            channel, values = found
            inputs.append(channel)
            columns.append(values)
            gaps[column.header] = np.isnan(values)
            table.report_gaps(column, gaps[column.header], "left out")
    groups, in_time = given_groups(table, roles)
    if groups is not None:
        gaps[roles.group or "the time"] = groups < 0

    table.notices.flush()
    complete = _complete_rows(gaps, labelled=~gaps[label.header])
    texts = list(compress(texts, complete))
    labels = _labels(texts, label, roles.levels)
    indices = {text: index for index, text in enumerate(labels)}
    classes = np.array([indices[text] for text in texts])
    kept, rows = _varying_inputs(table, inputs, columns, complete)
    opposed = _opposed_inputs(table, kept)
    if roles.levels:
        _report_unknown_sides(table, [channel for channel in kept if channel.name not in opposed])
    if groups is not None:
        groups = groups[complete]
    _refuse_too_many_features(kept, len(rows))

    row_numbers = table.row_numbers[complete]
    data = Dataset(
        kept, rows, classes, labels, bool(roles.levels), row_numbers, groups, in_time, opposed=opposed
    )
    if groups is None and roles.split == "auto":
        data = with_found_groups(table, data)
    data_checks.report_outliers(table, data, complete)
    data_checks.report_leaks(table, data)
    return data


def _varying_inputs(
    table: Table, inputs: list[Input], columns: list[Floats], complete: np.ndarray
) -> tuple[tuple[Input, ...], Floats]:
    """Return the inputs that vary in the complete rows, and those rows' values of them."""
    if columns:
        rows = np.column_stack(columns)[complete]
        varied = varies(rows)
        for channel in compress(inputs, ~varied):
            table.notify(f"'{channel.name}' never changes, so it is left out")
        if varied.any():
            return tuple(compress(inputs, varied)), rows[:, varied]
    raise UserError("no column is left to learn from; add a column of readings that vary")


def _opposed_inputs(table: Table, inputs: Sequence[Input]) -> frozenset[str]:
    """Return the derived inputs that have a source with a dangerous side, and may not worsen with it."""
    sides = {channel.name: channel.danger for channel in inputs}
    opposed = set()
    for column in table.columns:
        if column.name in sides:
            sources = {name for name in column.sources if sides.get(name)}
            follows = column.formula == "rate" and all(sides[name] == sides[column.name] for name in sources)
            if sources and not follows:
                opposed.add(column.name)
    return frozenset(opposed)


def _report_unknown_sides(table: Table, inputs: Sequence[Input]) -> None:
    if names := [channel.name for channel in inputs if not (channel.danger or channel.categories)]:
        table.notify(
            f"no dangerous side is known for {comma_list(names)}, "
            "so a reading far from the table gets no class; --danger declares one"
        )


def _refuse_too_many_features(inputs: Sequence[Input], rows: int) -> None:
    features = sum(len(channel.categories) or 1 for channel in inputs)
    if features > MAX_COLUMNS or features * rows > MAX_CELLS:
        raise UserError(
            f"with a column for each category's value it has {features:,} columns, and the limits are "
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells; --ignore the largest categories"
        )


def _complete_rows(gaps: Mapping[str, np.ndarray], labelled: np.ndarray) -> np.ndarray:
    """Return which rows have every value. Raises UserError if too few do."""
    complete: np.ndarray = ~np.any(list(gaps.values()), axis=0)
    if 2 * complete.sum() < labelled.sum():
        worst = max(gaps, key=lambda header: gaps[header][labelled].sum())
        raise UserError(
            f"only {complete.sum():,} of {len(complete):,} rows have every value; "
            f"fill in '{worst}', which lacks {gaps[worst].sum():,}, or --ignore it"
        )
    if complete.sum() < MIN_ROWS:
        raise UserError(
            f"only {complete.sum()} rows have a label and every value; a model needs at least {MIN_ROWS}"
        )
    return complete


def _labels(texts: list[str], column: Column, levels: tuple[str, ...]) -> tuple[str, ...]:
    """Return the labels as the table spells them, in the order of `levels`, or else sorted."""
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
