"""Reading a file into a table: its grid of text, then its header and footer, then its columns and their units."""

import re
from collections.abc import Callable
from itertools import chain
from pathlib import Path

import numpy as np

from edge.errors import UserError
from edge.model.card import Ints
from edge.quantities import channel_name
from edge.units import usual_unit
from trainer.tables import cells
from trainer.tables.footers import footer_start
from trainer.tables.grid import Row, read_grid
from trainer.tables.headers import find_layout, is_unit, split_header
from trainer.tables.options import ReadOptions
from trainer.tables.table import Column, Table, describe_rows

SAMPLE_CELLS = 20_000
UNIT_AFTER_NUMBER = re.compile(r"[+-]?[\d.,]*\d\s*([^\d\s.,].*)")


def read_table(path: Path, options: ReadOptions, notify: Callable[[str], None], shift: int = 0) -> Table:
    """Read a file into named columns. `shift` is added to the row numbers, for a piece of a longer file."""
    grid = read_grid(path, options, notify, shift)
    if not grid.rows:
        raise UserError("the file is empty; export the table again")
    headers, body, above = find_layout(grid.rows, options.header_row)
    if above:
        rows = f"rows {above[0].number} to {above[-1].number}" if len(above) > 1 else f"row {above[0].number}"
        notify(f"skipped {rows}, above the table; if the names are there, give --header-row")
    if not body:
        raise UserError("there are no rows below the header; export the table again")
    if headers is None:
        notify(
            "there is no header, so the columns are named column_1, column_2 and so on; or give --header-row"
        )
    width = len(headers or body[0].cells)
    sample = chain.from_iterable(row.cells for row in body[:: 1 + len(body) * width // SAMPLE_CELLS])
    decimal = options.decimal or cells.decimal_mark(sample, grid.point_by_default)
    row_numbers = np.array([row.number for row in body]) + shift
    end = footer_start(body, decimal or ".")
    _report_skipped_rows(row_numbers, end, notify)
    columns = _columns(headers or [""] * width, body[:end], grid.suffixes, notify, shift)
    table = Table(path, columns, row_numbers[:end].tolist(), decimal, options, notify)
    _take_units_from_options(table)
    return table


def _report_skipped_rows(numbers: Ints, footer_index: int, notify: Callable[[str], None]) -> None:
    if footer := numbers[footer_index:].tolist():
        verb = "sum" if len(footer) > 1 else "sums"
        notify(f"skipped {describe_rows(footer)}, which {verb} up the others")
    every_number = np.arange(numbers[0], numbers[footer_index - 1])
    if blank := np.setdiff1d(every_number, numbers, assume_unique=True).tolist():
        notify(f"skipped {describe_rows(blank)}: blank, or the header again")


def _columns(
    headers: list[str],
    body: list[Row],
    suffixes: dict[int, set[str]],
    notify: Callable[[str], None],
    shift: int,
) -> list[Column]:
    """Turn rows into columns with their names and units. One with no header and no cells is dropped."""
    _fit_rows(headers, body, shift)
    texts = np.array([row.cells for row in body], dtype=object)
    columns = []
    for index, header in enumerate(headers):
        column_cells = texts[:, index].tolist()
        if header or any(map(str.strip, column_cells)):
            title, unit = split_header(header)
            name = channel_name(title) or f"column_{index + 1}"
            column = Column(header or name, name, usual_unit(unit, name), column_cells)
            _take_unit_from_cells(column)
            _take_unit_from_format(column, suffixes.get(index, set()), notify)
            columns.append(column)
    return columns


def _fit_rows(headers: list[str], body: list[Row], shift: int) -> None:
    """Pad or cut each row to the header's width. Raises UserError if it lacks a named cell, or has too many."""
    width = len(headers)
    named = max((index + 1 for index, header in enumerate(headers) if header), default=width)
    for row in body:
        if len(row.cells) != width:
            if len(row.cells) < named or any(map(str.strip, row.cells[width:])):
                raise UserError(
                    f"row {row.number + shift} has {len(row.cells)} cells, not {named}, "
                    f"and starts '{row.cells[0][:20]}'; fix or delete that row"
                )
            row.cells[:] = (row.cells + [""] * width)[:width]


def _take_unit_from_cells(column: Column) -> None:
    """Use a unit that is typed after the numbers, as in '0.25 %', unless the header gives another."""
    matches = map(UNIT_AFTER_NUMBER.fullmatch, column.sample()[:20])
    written = next((match[1] for match in matches if match), None)
    if written and (is_unit(written) or column.unit):
        unit = usual_unit(written, column.name)
        if column.unit in ("", unit):
            column.unit = unit
            column.unit_in_cells = written


def _take_unit_from_format(column: Column, suffixes: set[str], notify: Callable[[str], None]) -> None:
    """Use the unit that a workbook's number format shows, if the column has no other."""
    units = {usual_unit(text, column.name) for text in map(cells.tidy, suffixes) if is_unit(text)}
    units -= {"-", "—"}
    if len(units) == 1 and not column.unit:
        column.unit = units.pop()
    elif units - {column.unit}:
        notify(
            f"'{column.header}' has cells formatted as {' and '.join(sorted(units))}, which is ignored; "
            f"give the column one unit, in the workbook or with --unit {column.name}=UNIT"
        )


def _take_units_from_options(table: Table) -> None:
    for name, written in table.options.units.items():
        column = table.column(name, "--unit")
        unit = usual_unit(written, column.name)
        if column.unit not in ("", unit):
            table.notify(f"'{column.header}' is taken to be in {written}, as --unit says")
        column.unit = unit
