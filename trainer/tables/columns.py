"""Giving columns their names and units: from the header, and from what the user says."""

import re
from dataclasses import replace

from edge.errors import UserError
from edge.quantities import channel_name
from edge.units import usual_unit
from trainer.tables.cells import Cells
from trainer.tables.files.headers import split_header
from trainer.tables.options import Purpose
from trainer.tables.table import Column, Table


def column_from(header: str, place: int, cells: Cells, decimal: str | None) -> Column:
    """Return a column with the name and unit that its header gives. Its place names one that has no header."""
    title, unit = split_header(header)
    if unit == "%" and (lel := re.fullmatch(r"(.+?)[\W_]+LEL", title.strip(), re.IGNORECASE)):
        title, unit = lel[1], "%LEL"
    name = channel_name(title) or f"column_{place + 1}"
    return with_unit(Column(header or name, name, "", cells, decimal), unit)


def with_unit(column: Column, written: str) -> Column:
    """Return the column in the usual spelling of a unit. A unit that names another gas makes it unusable."""
    try:
        return replace(column, unit=usual_unit(written, column.name), problem="")
    except UserError as error:
        return replace(column, unit=written, problem=f"column '{column.header}': {error}")


def with_given_unit(table: Table, column: Column, written: str) -> Column:
    """Return the column in the unit that --unit gives, and tell the user if its header has another."""
    changed = with_unit(column, written)
    if column.unit not in ("", changed.unit):
        table.notify(f"'{column.header}' is taken to be in {written}, as --unit says")
    return changed


def with_shown_unit(table: Table, column: Column, shown: set[str]) -> Column:
    """Return the column in the unit that a workbook's number formats show, if it has no other."""
    units = {with_unit(column, text).unit for text in shown}
    if len(units) == 1 and not column.unit:
        return replace(column, unit=units.pop())
    if units - {column.unit}:
        table.notify(
            f"'{column.header}' has cells formatted as {' and '.join(sorted(units))}, which is ignored; "
            f"give the column one unit, in the workbook or with --unit {column.name}=UNIT"
        )
    return column


def as_the_user_says(table: Table) -> Table:
    """Return the table with the names of --column and the units of --unit, for those columns that it has."""
    for name, header in table.options.columns.items():
        if column := table.find(header):
            renamed = with_unit(replace(column, name=name, renamed_from=column.name), column.unit)
            # Another column of that name would be found first.
            others = [other for other in table.find_all(name) if other is not column]
            columns = [renamed if each is column else each for each in table.columns if each not in others]
            table = replace(table, columns=columns)
    for name, written in table.options.units.items():
        if column := table.find(name):
            changed = with_given_unit(table, column, written)
            columns = [changed if each is column else each for each in table.columns]
            table = replace(table, columns=columns)
    return table


def refuse_unknown_names(table: Table, purpose: Purpose) -> None:
    """Raise a UserError if an option names no column."""
    options = table.options
    # The unit of a channel may be given under its own name, before its column is known.
    units = [name for name in options.units if channel_name(name) not in map(channel_name, purpose.names)]
    for flag, names in (
        ("--column", options.columns.values()),
        ("--unit", units),
        ("--ignore", options.ignore),
    ):
        for name in names:
            if not table.find_all(name):
                table.column(name, flag)  # which gives the error
    if len(set(options.columns.values())) < len(options.columns):
        raise UserError("--column gives one column two names; give each name a column of its own")
