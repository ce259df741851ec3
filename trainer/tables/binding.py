"""Finding the column of each of a model's inputs or a config's channels, and reading it in the right unit."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats, Input
from edge.quantities import GASES, channel_name, known_quantity, mentions, quantity_in, spelled_as
from edge.text import comma_list
from edge.units import CONCENTRATIONS, gas_of_unit
from trainer.dataset import Dataset
from trainer.tables import data_checks
from trainer.tables.cells import plain_number
from trainer.tables.columns import with_given_unit
from trainer.tables.files.headers import split_header
from trainer.tables.options import Roles
from trainer.tables.table import Column, Table, in_unit

NO_PEAK = re.compile(r"^(min|minimum|low|lowest|twa|stel|ltel|non)$|最小|最低")


def column_for(table: Table, name: str, names: Collection[str], owner: str, field: str = "") -> Column:
    """Return the column with this name, or else with its field's, or else the only one of its quantity.

    `names` are all those that `owner` needs, so that no column serves two of them.
    """
    taken = table.named([*(other for other in names if other != name), *table.options.ignore])
    free = replace(table, columns=[column for column in table.columns if column not in taken])
    rivals = [other for other in names if other != name and not table.find_all(other)]
    if column := table.find(name):
        _check_namesakes(free, column, name)
        return column
    column = (free.find(field) if field else None) or _by_quantity(free, name, rivals, owner)
    if not column:
        headers = comma_list([column.header for column in table.columns], 30)
        raise UserError(
            f"there is no column '{name}' for {owner}; give --column {name}=HEADER with one of: {headers}"
        )
    table.notify(f"'{column.header}' is taken as '{name}'")
    given = {channel_name(each): unit for each, unit in table.options.units.items()}.get(channel_name(name))
    if given and column.values is None and not column.problem:
        return with_given_unit(table, column, given)
    return column


def _check_namesakes(table: Table, column: Column, name: str) -> None:
    """Point out other columns of a gas that was found by name, and refuse it where it is probably the wrong one."""
    quantity = quantity_in(name)
    if column.renamed_from or quantity not in GASES:
        return
    if column.name == "ch4" and table.find_all("ch3"):
        raise UserError(
            f"'{column.header}' beside CH3 is a logger's fourth input; name the methane with --column ch4=HEADER"
        )
    others = [
        other for other in table.columns if other.header != column.header and _quantity_of(other) == quantity
    ]
    others = [other for other in others if other.sample]
    if others and column.own_rows and not (table.rearranged or column.sample):
        raise UserError(
            f"from {table.notices.rows_text(table.row_numbers[:1])}, it has '{others[0].header}' in place of "
            f"'{column.header}'; give --column '{name}={others[0].header}' if that is the same sensor, or --ignore it"
        )
    if others:
        headers = comma_list([f"'{other.header}'" for other in others])
        table.notify(f"'{name}' is read from '{column.header}', and not from {headers}; --column chooses")


def _by_quantity(table: Table, name: str, rivals: list[str], owner: str) -> Column | None:
    """Return the column that gives a quantity under another name, such as Temp or LW1.CH4.PV."""
    quantity = quantity_in(name)
    columns = [column for column in table.columns if quantity and _quantity_of(column) == quantity]
    words = set(mentions(name).other_words)
    same_words = [column for column in columns if set(mentions(column.name).other_words) == words]
    rivals = [rival for rival in rivals if quantity_in(rival) == quantity]
    if len(same_words) == 1 and not any(set(mentions(rival).other_words) == words for rival in rivals):
        return same_words[0]
    if len(columns) == 1 and not rivals:
        # ch4_return is not CH4 intake, and a minimum or a shift's mean would hide a peak.
        other_words = set(mentions(columns[0].name).other_words)
        is_reading = not any(map(NO_PEAK.search, other_words))
        if (words <= other_words and is_reading) or known_quantity(columns[0].name):
            return columns[0]
    if columns:
        headers = comma_list([f"'{column.header}'" for column in columns])
        raise UserError(
            f"'{name}' of {owner} may be {headers}; name the right one with --column {name}=HEADER"
        )
    return None


def _quantity_of(column: Column) -> str | None:
    title, unit = split_header(column.header)
    quantity = quantity_in(title) or gas_of_unit(unit)
    return quantity if quantity and column.holds_numbers else None


def refuse_gases_without_units(columns: Mapping[str, Column], units: Mapping[str, str]) -> None:
    """Raise a UserError if a column states no unit, and is needed as a concentration. Both are by channel.

    CO in % that is read as ppm would look safe.
    """
    bare = {
        name: column
        for name, column in columns.items()
        if units[name] in CONCENTRATIONS and not column.unit and column.sample
    }
    if bare:
        headers = comma_list([f"'{column.header}'" for column in bare.values()], len(bare))
        cure = " ".join(f"--unit {name}=UNIT" for name in bare)
        raise UserError(
            f"no unit is stated for {headers}; say what the file has, such as % or ppm, with {cure}"
        )


def bound_rows(table: Table, inputs: Sequence[Input], outcome: str) -> Floats:
    """Return the table's raw values in the order and units of `inputs`.

    A cell with no value is NaN, and its notice ends with `outcome`.
    """
    units = {channel.name: channel.unit for channel in inputs}
    found = {}
    for channel in inputs:
        owner = "the model (--derived CONFIG would compute it)" if channel.derivation else "the model"
        found[channel.name] = column_for(table, channel.name, units, owner)
    refuse_gases_without_units(found, units)
    columns = []
    for channel, column in zip(inputs, found.values(), strict=True):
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
        shared = training.has_rows(rows)
        if shared.any():
            table.notify(f"the training table also has {table.rows_text(shared)}, so the score is too high")
    return Dataset(
        training.inputs,
        rows[complete],
        classes[complete].astype(int),
        training.labels,
        training.ordered,
        table.row_numbers[complete],
    )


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
        if (spelled := spelled_as(text, known)) in known:
            codes[text] = code_of(spelled)
        elif table.is_missing(text):
            codes[text] = np.nan
        else:
            codes[text] = code_of(plain_number(text))
    return np.array([codes[text] for text in texts], dtype=float)


def _numbers(table: Table, column: Column, channel: Input) -> Floats:
    if bool(column.unit) != bool(channel.unit):
        table.notify(f"'{column.header}' and the model are both taken to be in {column.unit or channel.unit}")
    values = table.numbers(column)
    impossible = data_checks.impossible(column, values)
    if impossible.any():
        table.notify(
            f"'{column.header}' is impossible in {table.rows_text(impossible)}, and a gateway would call that a "
            "fault; give --missing=VALUE to make such rows invalid"
        )
    return in_unit(column, values, channel.unit or column.unit, table.options.lel)
