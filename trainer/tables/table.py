"""A table of named columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from edge.errors import UserError, at, choices
from edge.model.card import Floats
from edge.quantities import channel_name, slug
from edge.text import comma_list
from edge.units import conversion
from trainer.tables import cells
from trainer.tables.headers import split_header
from trainer.tables.options import ReadOptions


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
    shown = comma_list(list(map(str, numbers[:13])), most=12)
    return f"row {shown}" if len(numbers) == 1 else f"{len(numbers):,} rows ({shown})"
