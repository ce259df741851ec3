"""Reading a model's inputs from a table, by name and unit."""

from collections.abc import Callable, Sequence

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.quantities import quantity_name
from edge.units import CONCENTRATIONS
from trainer.dataset import Dataset
from trainer.tables import data_checks
from trainer.tables.cells import EMPTY, plain_number
from trainer.tables.options import Roles
from trainer.tables.table import Column, Table


def bound_rows(table: Table, inputs: Sequence[Input], outcome: str) -> Floats:
    """Raw values in the order and units of `inputs`. A cell with no value is NaN."""
    values = []
    for channel in inputs:
        column = table.find(channel.name) or _by_quantity(table, channel, inputs)
        values.append(
            _codes(table, column, channel.categories, channel.code_of)
            if channel.categories
            else _numbers(table, column, channel)
        )
        table.report_gaps(column, np.isnan(values[-1]), outcome)
    return np.column_stack(values)


def _by_quantity(table: Table, channel: Input, inputs: Sequence[Input]) -> Column:
    """The column that gives this input under another name, such as Temp for temperature."""
    quantity = quantity_name(channel.name)
    bound = [table.find(other.name) for other in inputs if quantity_name(other.name) == quantity]
    fitting = [c for c in table.columns if quantity_name(c.name) == quantity and c not in bound]
    if not fitting:
        purpose = "the model" + " (--derived CONFIG would compute it)" * bool(channel.derivation)
        return table.column(channel.name, purpose)
    if len(fitting) > 1 or bound.count(None) > 1:
        headers = " or ".join(f"'{column.header}'" for column in fitting)
        raise UserError(
            f"the model's '{channel.name}' may be {headers}; rename the right column to {channel.name}"
        )
    table.notify(f"'{fitting[0].header}' is taken as the model's '{channel.name}'")
    return fitting[0]


def matching_dataset(table: Table, training: Dataset, roles: Roles, *, scored: bool = True) -> Dataset:
    """Another table's rows, with the inputs and labels of `training`."""
    rows = bound_rows(table, training.inputs, "left out")
    column = table.column(roles.label, "--label")
    places = {label.casefold(): index for index, label in enumerate(training.labels)}
    places |= {label: index for index, label in enumerate(training.labels)}
    classes = _codes(
        table, column, training.labels, lambda text: places.get(text, places.get(text.casefold(), -1))
    )
    table.report_gaps(column, np.isnan(classes), "left out")
    if np.any(classes == -1):
        raise UserError(
            f"the label '{column.texts()[int(np.argmax(classes == -1))]}' in {table.rows_text(classes == -1)} is "
            "not in the training table; add rows of it there, or remove these"
        )
    whole = ~np.isnan(rows).any(axis=1) & ~np.isnan(classes)
    if not whole.any():
        raise UserError("no row has every value; fill in the gaps")
    seen = {row.tobytes() for row in training.rows}
    if scored and (shared := np.array([row.tobytes() in seen for row in rows])).any():
        table.notify(f"the training table also has {table.rows_text(shared)}, which flatters the score")
    numbers, ordered = np.array(table.row_numbers)[whole], training.ordered
    return Dataset(
        training.inputs, rows[whole], classes[whole].astype(int), training.labels, ordered, numbers
    )


def _codes(table: Table, column: Column, known: Sequence[str], code_of: Callable[[str], float]) -> Floats:
    texts, codes = column.texts(), {}
    for text in set(texts):
        blank = text not in known and (EMPTY.fullmatch(text) or text in table.options.missing)
        codes[text] = np.nan if blank else code_of(text if text in known else plain_number(text))
    return np.array([codes[text] for text in texts], dtype=float)


def _numbers(table: Table, column: Column, channel: Input) -> Floats:
    if channel.unit in CONCENTRATIONS and not column.unit:
        raise UserError(
            f"'{column.header}' has no unit, and the model takes {channel.unit}; "
            f"say what it is in with --unit {channel.name}=UNIT"
        )
    if bool(column.unit) != bool(channel.unit):
        table.notify(f"'{column.header}' and the model are both taken to be in {column.unit or channel.unit}")
    if (impossible := data_checks.impossible(column, table.numbers(column))).any():
        table.notify(
            f"'{column.header}' is impossible in {table.rows_text(impossible)}, and a gateway would call that a "
            "fault; give --missing=VALUE to make such rows invalid"
        )
    return table.numbers_in(column, channel.unit or column.unit)
