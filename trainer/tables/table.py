"""A table of named columns, or one block of a long table."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError, choices
from edge.model.card import Floats, Ints
from edge.quantities import channel_name, slug
from edge.units import CONCENTRATIONS, conversion
from trainer.tables import cells
from trainer.tables.cells import Cells
from trainer.tables.files.headers import split_header
from trainer.tables.notices import Notices
from trainer.tables.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Column:
    """One column's cells, and all that is known about how to read them."""

    header: str  # as written
    name: str  # as a channel
    unit: str
    cells: Cells
    decimal: str | None = "."  # the mark, or None if the numbers do not show it
    values: Floats | None = None  # its numbers, if they are not simply those in the cells
    doubts: Cells | None = None  # the quality of each reading that the table marks as bad, and otherwise null
    own_rows: bool = False  # a null cell is then no gap: this channel was not sampled in that row
    row_numbers: Ints | None = None  # if its cells came from other rows than the table's
    renamed_from: str | None = None  # its own name, if --column gave it another
    problem: str = ""  # why it has no numbers. That is an error only if they are needed
    formula: str = ""  # if it is computed from other columns
    derivation: str = ""  # that formula with its arguments, as a model stores it
    sources: tuple[str, ...] = ()  # the names of those columns

    def texts(self) -> list[str]:
        """Return the cells with no spaces around them, and with one spelling for each accented letter."""
        return cells.map_distinct(self.cells, _plain_text, object).tolist()

    @cached_property
    def spread(self) -> Cells:
        """Some of the cells that are not empty, from all over the table, as text."""
        return cells.spread(self.cells, 200).cast(pa.string())

    @cached_property
    def looks_plain(self) -> bool:
        """Whether those are all plain numbers. Most columns are, and then need no look at each cell."""
        return not pc.match_substring_regex(self.spread, r"^-?\d+([.,]\d+)?$").false_count

    @cached_property
    def sample(self) -> list[str]:
        """Some of the cells that have a value, from all over the table. A very long one is cut."""
        texts = [text[:200] for text in self.spread.to_pylist()]
        if self.looks_plain:
            return texts
        return list(filterfalse(cells.NO_NUMBER.fullmatch, map(cells.tidy, texts)))

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether most cells with a value are numbers. That is so for an empty column too."""
        if self.values is not None or self.looks_plain or not self.sample:
            return True
        return cells.most_match(cells.NUMBER, self.sample)

    def numbers(self, missing: Sequence[str]) -> Floats:
        """Return its numbers, doubted ones too, with NaN where a cell holds no finite one or a `missing` one."""
        if self.problem:
            raise UserError(self.problem)
        if self.values is not None:
            return self.values
        values = cells.parse_numbers(self.cells, self.decimal)
        marks = [np.inf, -np.inf, *(cells.parse_number(text, ".") for text in missing)]
        return np.where(np.isin(values, marks), np.nan, values)

    def take(self, rows: Ints) -> "Column":
        """Return only these rows. The index -1 gives an empty cell."""
        absent = rows < 0
        indices = pa.array(rows, mask=absent)
        return replace(
            self,
            cells=self.cells.take(indices),
            values=None if self.values is None else np.where(absent, np.nan, self.values[rows]),
            doubts=None if self.doubts is None else self.doubts.take(indices),
            row_numbers=None if self.row_numbers is None else np.where(absent, 0, self.row_numbers[rows]),
        )


@dataclass
class Table:
    """Columns of one length, with the means to read their numbers and to tell the user about them."""

    columns: list[Column]
    row_numbers: Ints  # as a spreadsheet shows them
    options: ReadOptions
    notices: Notices
    times: Floats | None = None  # in seconds, if they were read with the table
    rearranged: bool = False  # whether its rows are other ones than those of its files

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def known_times(self) -> Floats:
        """The times of a table that was read with them."""
        assert self.times is not None
        return self.times

    def rows_of(self, column: Column) -> Ints:
        """Return the number of the row that each of a column's cells came from."""
        if column.row_numbers is None:
            return self.row_numbers
        return np.where(column.row_numbers > 0, column.row_numbers, self.row_numbers)

    def take(self, rows: Ints) -> "Table":
        """Return only these rows."""
        columns = [column.take(rows) for column in self.columns]
        times = None if self.times is None else self.times[rows]
        return replace(self, columns=columns, row_numbers=self.row_numbers[rows], times=times)

    def find_all(self, name: str) -> list[Column]:
        """Return the columns with this header as written, or else with this name."""
        wanted = channel_name(split_header(name)[0])
        as_slug = slug(name)
        return (
            [c for c in self.columns if c.header == name.strip()]
            or [c for c in self.columns if c.name != as_slug == slug(c.header)]
            or [c for c in self.columns if c.name == wanted]
            or [c for c in self.columns if c.renamed_from == wanted]
        )

    def find(self, name: str) -> Column | None:
        """Return the one column that `find_all` gives, or None. Raises UserError if there are several."""
        found = self.find_all(name)
        if len(found) > 1:
            first, second = found[:2]
            raise UserError(
                f"'{first.header}' and '{second.header}' both name '{first.name}'; rename one, or choose with --column"
            )
        return found[0] if found else None

    def column(self, name: str, purpose: str) -> Column:
        """Return the column that `find` gives, or raise UserError, which says what it was needed for."""
        if found := self.find(name):
            return found
        known = choices(slug(name), dict.fromkeys(column.name for column in self.columns))
        raise UserError(f"there is no column '{name}' for {purpose}; {known}")

    def named(self, names: Sequence[str]) -> list[Column]:
        """Return every column that has one of these names."""
        return [column for name in names for column in self.find_all(name)]

    def is_missing(self, text: str) -> bool:
        """Return whether a cell of text stands for no value."""
        return bool(cells.EMPTY.fullmatch(text)) or text in self.options.missing

    def numbers(self, column: Column, *, doubted: bool = False) -> Floats:
        """Return the column's numbers, with NaN where it has none. Those marked as bad count only if `doubted`."""
        try:
            values = column.numbers(self.options.missing)
        except cells.UnclearNumber as error:
            row = self.row_numbers[pc.index(column.cells, error.cell).as_py()]
            raise UserError(f"column '{column.header}': {self.notices.rows_text([row])}: {error}") from None
        if doubted or column.doubts is None:
            return values
        return np.where(cells.flags(column.doubts.is_valid()), np.nan, values)

    def notify(self, text: str) -> None:
        """Tell the user what was assumed or left out."""
        self.notices.say(text)

    def rows_text(self, flags: np.ndarray) -> str:
        """Name the rows whose flag is set, for a message."""
        return self.notices.rows_text(self.row_numbers[flags])

    def report_gaps(self, column: Column, gaps: np.ndarray, outcome: str) -> None:
        """Gather a notice of the rows in which the column has no value, and of what becomes of them."""
        if not gaps.any():
            return
        numbers = self.rows_of(column)
        if column.doubts is not None:
            marked = gaps & cells.flags(column.doubts.is_valid())
            opening = f"'{column.header}' is marked as bad ({_kinds(column.doubts.filter(marked))}) in"
            self.notices.gather(opening, numbers[marked], f": {outcome}; --good names a mark that is good")
            gaps = gaps & ~marked
        opening = f"'{column.header}' has no usable value ({_kinds(column.cells.filter(gaps))}) in"
        self.notices.gather(opening, numbers[gaps], f": {outcome}")


def in_unit(
    column: Column,
    values: Floats,
    unit: str,
    source_lel: float | None = None,
    target_lel: float | None = None,
) -> Floats:
    """Convert a column's values to `unit`. A column with no unit is taken to be in it already."""
    if column.unit in ("", unit):
        return values
    try:
        convert = conversion(column.unit, unit, source_lel=source_lel, target_lel=target_lel)
    except UserError:
        needs_basis = column.unit == "%LEL" and unit in CONCENTRATIONS
        cure = "give the %vol that is 100 %LEL, as in --lel 5 or --lel 4.4" if needs_basis else "convert it"
        raise UserError(f"'{column.header}' is in {column.unit}, and is needed in {unit}; {cure}") from None
    return convert.array(values)


def _plain_text(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def _kinds(found: Cells) -> str:
    texts = dict.fromkeys(cell.strip()[:20] for cell in cells.as_text(found).unique()[:6].to_pylist())
    return ", ".join(f"'{text}'" if text else "empty" for text in texts)
