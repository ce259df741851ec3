"""A table of named columns."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import click
import numpy as np

from edge.errors import UserError, at, choices
from edge.model.card import Floats, Ints
from edge.quantities import channel_name, slug
from edge.text import listed, printable
from edge.units import conversion, usual_unit
from trainer.tables import cells
from trainer.tables.footers import footer_start
from trainer.tables.grid import Row, read_grid
from trainer.tables.headers import find_layout, is_unit, split_header
from trainer.tables.options import ReadOptions

SAMPLE_CELLS = 20_000
UNIT_AFTER_NUMBER = re.compile(r"[+-]?[\d.,]*\d\s*([^\d\s.,].*)")


@dataclass
class Column:
    """One column's cells, still as text."""

    header: str  # as written
    name: str  # as a channel
    unit: str
    cells: Sequence[str]
    unit_in_cells: str = ""  # as it is written after the numbers
    formula: str = ""  # if it is computed from other columns
    derivation: str = ""  # that formula with its arguments, as a model stores it

    def texts(self) -> list[str]:
        """Return the cells without the spaces around them."""
        return list(map(str.strip, self.cells))

    def sample(self) -> list[str]:
        """Return some of the cells that have a value, from all over the table."""
        spread = self.cells[:: 1 + len(self.cells) // 500]
        return [cell for cell in map(cells.tidy, spread) if not cells.NO_NUMBER.fullmatch(cell)]

    def holds_numbers(self) -> bool:
        """Return whether most cells with a value are numbers. That is so for an empty column too."""
        sample = self.sample()
        numbers = sum(bool(cells.readings(cell.removesuffix(self.unit_in_cells).rstrip())) for cell in sample)
        return 2 * numbers > len(sample) or not sample


@dataclass
class Table:
    """A file's columns, with the means to read their numbers and to tell the user about them."""

    path: Path
    columns: list[Column]
    row_numbers: list[int]  # as a spreadsheet shows them
    decimal: str | None  # the mark, or None if the numbers do not show it
    options: ReadOptions
    notify: Callable[[str], None]  # tells the user what was assumed or left out
    notices: list[str] = field(default_factory=list)

    def find(self, name: str) -> Column | None:
        """Return the column with this header as written, or else with this name, or None."""
        wanted = channel_name(split_header(name)[0])
        found = (
            [c for c in self.columns if c.header == name.strip()]
            or [c for c in self.columns if slug(c.header) == slug(name) != c.name]
            or [c for c in self.columns if c.name == wanted]
        )
        if len(found) > 1:
            raise UserError(f"'{found[0].header}' and '{found[1].header}' both name '{wanted}'; rename one")
        return found[0] if found else None

    def column(self, name: str, purpose: str) -> Column:
        """Return the column that `find` gives, or raise UserError, which says what it was needed for."""
        if found := self.find(name):
            return found
        known = choices(slug(name), (column.name for column in self.columns))
        raise UserError(f"there is no column '{name}' for {purpose}; {known}")

    def is_missing(self, text: str) -> bool:
        """Return whether a cell of text stands for no value."""
        return bool(cells.EMPTY.fullmatch(text)) or text in self.options.missing

    def numbers(self, column: Column) -> Floats:
        """Return the column's numbers, with NaN where a cell holds no finite one, or a --missing value."""
        with at(f"column '{column.header}'"):
            values = cells.parse_numbers(column.cells, self.row_numbers, self.decimal, column.unit_in_cells)
        missing = cells.parse_numbers(self.options.missing, [0] * len(self.options.missing), ".")
        return np.where(np.isfinite(values) & ~np.isin(values, missing), values, np.nan)

    def numbers_in(self, column: Column, unit: str, lel: float | None = None) -> Floats:
        """Return the column's numbers in `unit`. A column with no unit is taken to be in it already."""
        values = self.numbers(column)
        if column.unit in ("", unit):
            return values
        try:
            convert = conversion(column.unit, unit, target_lel=lel)
        except UserError:
            raise UserError(
                f"'{column.header}' is in {column.unit}, and is needed in {unit}; convert it"
            ) from None
        return np.array([convert(value) for value in values.tolist()])

    def rows_text(self, flags: np.ndarray) -> str:
        """Name the rows whose flag is set, for a message."""
        return describe_rows(np.array(self.row_numbers)[flags].tolist())

    def report_gaps(self, column: Column, gaps: np.ndarray, outcome: str) -> None:
        """Tell the user which rows of the column have no value, if any, and what becomes of them."""
        if gaps.any():
            found = dict.fromkeys(column.cells[index].strip() for index in np.flatnonzero(gaps).tolist())
            kinds = ", ".join(f"'{cell[:20]}'" if cell else "empty" for cell in islice(found, 6))
            self.notify(
                f"'{column.header}' has no usable value ({kinds}) in {self.rows_text(gaps)}: {outcome}"
            )


def describe_rows(numbers: Sequence[int]) -> str:
    """Write row numbers as 'row 4' or '12 rows (4, 7, ...)'."""
    shown = listed(list(map(str, numbers[:13])), most=12)
    return f"row {shown}" if len(numbers) == 1 else f"{len(numbers):,} rows ({shown})"


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    """Read a table for a command, and add its derived columns.

    Each notice goes to standard error once, and every error in the block names the file.
    """
    notices: list[str] = []

    def notify(text: str) -> None:
        if text not in notices:
            notices.append(text)
            click.echo(printable(f"{path.name}: {text}"), err=True)

    with at(path):
        table = read_table(path, options, notify)
        table.notices = notices
        if options.derived:
            from trainer.tables.derived import add_derived  # which needs Table

            add_derived(table, options.derived)
        yield table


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
