"""Reading a model's inputs from a table, by name and unit."""

from collections.abc import Callable, Sequence

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.quantities import quantity_name
from edge.units import CONCENTRATIONS
from trainer.dataset import Dataset
from trainer.tables import data_checks
from trainer.tables.cells import plain_number
from trainer.tables.options import Roles
from trainer.tables.table import Column, Table


def bound_rows(table: Table, inputs: Sequence[Input], outcome: str) -> Floats:
    """Return the table's raw values in the order and units of `inputs`.

    A cell with no value is NaN, and its notice ends with `outcome`.
    """
    columns = []
    for channel in inputs:
        column = table.find(channel.name) or _by_quantity(table, channel, inputs)
        if channel.categories:
            values = _codes(table, column, channel.categories, channel.code_of)
        else:
            values = _numbers(table, column, channel)
        table.report_gaps(column, np.isnan(values), outcome)
        columns.append(values)
    return np.column_stack(columns)


def matching_dataset(table: Table, training: Dataset, roles: Roles, *, scored: bool = True) -> Dataset:
    """Return another table's rows, with the inputs and labels of `training`.

    If they are to be `scored`, tell the user of those that are in `training` too.
    """
    rows = bound_rows(table, training.inputs, "left out")
    classes = _classes(table, table.column(roles.label, "--label"), training.labels)
    complete = ~np.isnan(rows).any(axis=1) & ~np.isnan(classes)
    if not complete.any():
        raise UserError("no row has every value; fill in the gaps")
    if scored:
        seen = {row.tobytes() for row in training.rows}
        shared = np.array([row.tobytes() in seen for row in rows])
        if shared.any():
            table.notify(f"the training table also has {table.rows_text(shared)}, which flatters the score")
    return Dataset(
        training.inputs,
        rows[complete],
        classes[complete].astype(int),
        training.labels,
        training.ordered,
        np.array(table.row_numbers)[complete],
    )


def _by_quantity(table: Table, channel: Input, inputs: Sequence[Input]) -> Column:
    """Return the column that gives this input under another name, such as Temp for temperature."""
    quantity = quantity_name(channel.name)
    bound = [table.find(other.name) for other in inputs if quantity_name(other.name) == quantity]
    candidates = [c for c in table.columns if quantity_name(c.name) == quantity and c not in bound]
    if not candidates:
        purpose = "the model (--derived CONFIG would compute it)" if channel.derivation else "the model"
        return table.column(channel.name, purpose)
    if len(candidates) > 1 or bound.count(None) > 1:
        headers = " or ".join(f"'{column.header}'" for column in candidates)
        raise UserError(
            f"the model's '{channel.name}' may be {headers}; rename the right column to {channel.name}"
        )
    table.notify(f"'{candidates[0].header}' is taken as the model's '{channel.name}'")
    return candidates[0]


def _classes(table: Table, column: Column, labels: Sequence[str]) -> Floats:
    """Return each row's index in `labels`, or NaN where it has no label. Raises UserError for any other label."""
    indices = {label.casefold(): index for index, label in enumerate(labels)}
    indices |= {label: index for index, label in enumerate(labels)}

    def index_of(text: str) -> int:
        return indices.get(text, indices.get(text.casefold(), -1))

    classes = _codes(table, column, labels, index_of)
    table.report_gaps(column, np.isnan(classes), "left out")
    unknown = classes == -1
    if unknown.any():
        example = column.texts()[int(np.argmax(unknown))]
        raise UserError(
            f"the label '{example}' in {table.rows_text(unknown)} is not in the training table; "
            "add rows of it there, or remove these"
        )
    return classes


def _codes(table: Table, column: Column, known: Sequence[str], code_of: Callable[[str], float]) -> Floats:
    """Return the code of each cell's text, or NaN where it has no value."""
    texts = column.texts()
    codes = {}
    for text in set(texts):
        if text in known:
            codes[text] = code_of(text)
        elif table.is_missing(text):
            codes[text] = np.nan
        else:
            codes[text] = code_of(plain_number(text))
    return np.array([codes[text] for text in texts], dtype=float)


def _numbers(table: Table, column: Column, channel: Input) -> Floats:
    if channel.unit in CONCENTRATIONS and not column.unit:
        raise UserError(
            f"'{column.header}' has no unit, and the model takes {channel.unit}; "
            f"say what it is in with --unit {channel.name}=UNIT"
        )
    if bool(column.unit) != bool(channel.unit):
        table.notify(f"'{column.header}' and the model are both taken to be in {column.unit or channel.unit}")
    impossible = data_checks.impossible(column, table.numbers(column))
    if impossible.any():
        table.notify(
            f"'{column.header}' is impossible in {table.rows_text(impossible)}, and a gateway would call that a "
            "fault; give --missing=VALUE to make such rows invalid"
        )
    return table.numbers_in(column, channel.unit or column.unit)
