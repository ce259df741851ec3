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
from edge.model.card import Floats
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
    header: str
    name: str
    unit: str
    cells: Sequence[str]
    unit_in_cells: str = ""
    derivation: str = ""

    def texts(self) -> list[str]:
        return list(map(str.strip, self.cells))

    def sample(self) -> list[str]:
        """Some of its cells that are not blank, from all over the table."""
        spread = self.cells[:: 1 + len(self.cells) // 500]
        return [cell for cell in map(cells.tidy, spread) if not cells.NO_NUMBER.fullmatch(cell)]

    def holds_numbers(self) -> bool:
        sample = self.sample()
        numbers = sum(bool(cells.readings(cell.removesuffix(self.unit_in_cells).rstrip())) for cell in sample)
        return 2 * numbers > len(sample) or not sample


@dataclass
class Table:
    path: Path
    columns: list[Column]
    row_numbers: list[int]
    decimal: str | None
    options: ReadOptions
    notify: Callable[[str], None]
    notices: list[str] = field(default_factory=list)

    def find(self, name: str) -> Column | None:
        """By its header as written, or else as normalised."""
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
        if found := self.find(name):
            return found
        known = choices(slug(name), (column.name for column in self.columns))
        raise UserError(f"there is no column '{name}' for {purpose}; {known}")

    def numbers(self, column: Column) -> Floats:
        """NaN where a cell holds no finite number, or one of the --missing values."""
        with at(f"column '{column.header}'"):
            values = cells.parse_numbers(column.cells, self.row_numbers, self.decimal, column.unit_in_cells)
        sentinels = cells.parse_numbers(self.options.missing, [0] * len(self.options.missing), ".")
        return np.where(np.isfinite(values) & ~np.isin(values, sentinels), values, np.nan)

    def numbers_in(self, column: Column, unit: str, lel: float | None = None) -> Floats:
        """The column's numbers, converted from the unit in its header, if it has one."""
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
        return _rows_text(np.array(self.row_numbers)[flags].tolist())

    def report_gaps(self, column: Column, gaps: np.ndarray, outcome: str) -> None:
        if gaps.any():
            found = dict.fromkeys(column.cells[index].strip() for index in np.flatnonzero(gaps).tolist())
            kinds = ", ".join(f"'{cell[:20]}'" if cell else "empty" for cell in islice(found, 6))
            self.notify(
                f"'{column.header}' has no usable value ({kinds}) in {self.rows_text(gaps)}: {outcome}"
            )


@contextmanager
def open_table(path: Path, options: ReadOptions) -> Iterator[Table]:
    """For commands: notices go to standard error, and every error in the block names the file."""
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
    """`shift` is added to the row numbers, for a piece of a longer file."""
    grid = read_grid(path, options, notify, shift)
    if not grid.rows:
        raise UserError("the file is empty; export the table again")
    headers, body, skipped = find_layout(grid.rows, options.header_row)
    if skipped:
        rows = (
            f"rows {skipped[0].number} to {skipped[-1].number}" if skipped[1:] else f"row {skipped[0].number}"
        )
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
    numbers, end = np.array([row.number for row in body]) + shift, footer_start(body, decimal or ".")
    if footer := numbers[end:].tolist():
        notify(f"skipped {_rows_text(footer)}, which {'sum' if footer[1:] else 'sums'} up the others")
    if blank := np.setdiff1d(np.arange(numbers[0], numbers[end - 1]), numbers, assume_unique=True).tolist():
        notify(f"skipped {_rows_text(blank)}: blank, or the header again")
    columns = _columns(headers or [""] * width, body[:end], grid.suffixes, notify, shift)
    table = Table(path, columns, numbers[:end].tolist(), decimal, options, notify)
    for name, unit in options.units.items():
        column = table.column(name, "--unit")
        if column.unit not in ("", usual_unit(unit, column.name)):
            notify(f"'{column.header}' is taken to be in {unit}, as --unit says")
        column.unit = usual_unit(unit, column.name)
    return table


def _rows_text(numbers: Sequence[int]) -> str:
    """'row 4' or '12 rows (4, 7, ...)', numbered as in a spreadsheet."""
    shown = listed(list(map(str, numbers[:13])), most=12)
    return f"row {shown}" if len(numbers) == 1 else f"{len(numbers):,} rows ({shown})"


def _columns(
    headers: list[str],
    body: list[Row],
    suffixes: dict[int, set[str]],
    notify: Callable[[str], None],
    shift: int,
) -> list[Column]:
    width = len(headers)
    named = max((index + 1 for index, header in enumerate(headers) if header), default=width)
    for row in body:
        if len(row.cells) != width:
            if len(row.cells) < named or any(map(str.strip, row.cells[width:])):
                raise UserError(
                    f"row {row.number + shift} has {len(row.cells)} cells, not {named}, "
                    f"and starts '{row.cells[0][:20]}'; fix or delete that row"
                )
            row.cells[:] = [*row.cells, *[""] * width][:width]
    texts = np.array([row.cells for row in body], dtype=object)
    columns = []
    for index, header in enumerate(headers):
        column_cells = texts[:, index].tolist()
        if header or any(map(str.strip, column_cells)):
            title, unit = split_header(header)
            name = channel_name(title) or f"column_{index + 1}"
            columns.append(_with_unit(Column(header or name, name, usual_unit(unit, name), column_cells)))
            _take_unit_from_format(columns[-1], suffixes.get(index, set()), notify)
    return columns


def _take_unit_from_format(column: Column, suffixes: set[str], notify: Callable[[str], None]) -> None:
    units = {usual_unit(text, column.name) for text in map(cells.tidy, suffixes) if is_unit(text)} - {
        "-",
        "—",
    }
    if len(units) == 1 and not column.unit:
        column.unit = units.pop()
    elif units - {column.unit}:
        notify(
            f"'{column.header}' has cells formatted as {' and '.join(sorted(units))}, which is ignored; "
            f"give the column one unit, in the workbook or with --unit {column.name}=UNIT"
        )


def _with_unit(column: Column) -> Column:
    """People type '0.25 %' too. A unit in the cells counts unless the header gives another."""
    found = next(filter(None, map(UNIT_AFTER_NUMBER.fullmatch, column.sample()[:20])), None)
    if found and (is_unit(found[1]) or column.unit):
        unit = usual_unit(found[1], column.name)
        if column.unit in ("", unit):
            column.unit, column.unit_in_cells = unit, found[1]
    return column
