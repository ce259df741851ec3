"""One file of a table or a log, as blocks of named columns."""

import re
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from edge.errors import UserError
from edge.quantities import quantity_in, slug
from trainer.tables import cells
from trainer.tables.columns import as_the_user_says, column_from, with_shown_unit
from trainer.tables.companions import Companions, find_companions
from trainer.tables.files.formats import open_source
from trainer.tables.files.headers import split_header
from trainer.tables.files.source import Rows
from trainer.tables.joining import emptied
from trainer.tables.long_form import TAG_NAMES, LongForm, find_long_form
from trainer.tables.notices import Notices
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.table import Column, Table
from trainer.tables.time.columns import refuse_a_time_for_each_channel, time_columns
from trainer.tables.time.reader import Origin, TimeReader
from trainer.tables.time.stamps import parse_stamps

DATE_IN_NAME = re.compile(r"(?<!\d)(20\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)(?!\d)")


class Start(NamedTuple):
    """Where a file stands in time."""

    first_s: float
    is_dated: bool  # or else its times say nothing of its place among other files


class KnownTimes(NamedTuple):
    """What a file's first block showed of its times when the file was opened."""

    start: Start
    reader: TimeReader  # which has read nothing yet
    assumptions: list[str]  # the notices that go with that reader


class TableFile:
    """A file whose columns are known. What each of them is, is decided once, from the first block."""

    def __init__(
        self, path: Path, options: ReadOptions, purpose: Purpose, notices: Notices, with_times: bool
    ) -> None:
        self.path = path
        self.options = options
        self.columns: list[Column] = []  # with no cells. A file with no rows has none
        self.time_names: set[str] = set()
        self.companions = Companions({}, {})
        self.long_form: LongForm | None = None
        self.known_times: KnownTimes | None = None
        self.source = open_source(path, options, notices)
        self._headers = self.source.headers
        if not any(slug(header) in (*TAG_NAMES, *purpose.names) for header in self._headers):
            self._headers = [_named_by_file(header, path) for header in self._headers]
        self._decimal = options.decimal
        self._places: list[int] = []
        for rows, _ in self.source.blocks(Notices()):
            first = self._learn_from(rows, purpose, notices)
            if with_times and not self.long_form:
                self._learn_times(first)
            break

    def _learn_from(self, rows: Rows, purpose: Purpose, notices: Notices) -> Table:
        """Decide what each column is, and return the rows as a table."""
        has_cells = [column.null_count < len(column) for column in rows.columns]
        self._places = [
            place for place, header in enumerate(self.source.headers) if header or has_cells[place]
        ]
        first = self._table(rows, notices)
        if purpose.as_log and not self.options.period and _starts_with_seconds(first):
            notices.say("the first column rises evenly, so it is taken as the time, in seconds")
            self.options = replace(self.options, columns={**self.options.columns, "time": "column_1"})
            first = self._table(rows, notices)
        self.columns = [emptied(column, 0) for column in first.columns]
        times = time_columns(first)
        self.time_names = {column.name for column in times}
        self.companions = find_companions(first, purpose, times)
        self.long_form = find_long_form(first, purpose, times, self.companions)
        return first

    def _learn_times(self, first: Table) -> None:
        """Note where the file starts and how to read its times, while its first block is at hand.

        Any trouble is left for the pass that needs the times. By then the other files may have settled it.
        """
        first = self._with_shown_units(replace(first, notices=Notices()))
        assumptions: list[str] = []
        with suppress(UserError):
            refuse_a_time_for_each_channel(first)
            unused = self.time_reader(replace(first, notices=Notices(assumptions.append)))
            reader = copy(unused)
            if reader.has_time and not np.isnan(times := reader.read(first)).any():
                self.known_times = KnownTimes(Start(float(times[0]), reader.is_dated), unused, assumptions)

    def own_columns(self) -> list[Column]:
        """Return the columns that do not only give the unit or the quality of others."""
        taken = self.companions.places()
        return [column for place, column in enumerate(self.columns) if place not in taken]

    def columns_match(self, other: "TableFile") -> bool:
        """Return whether two files have the same columns, in any order."""
        ours = {column.name for column in self.own_columns()}
        theirs = {column.name for column in other.own_columns()}
        return ours == theirs

    def blocks(self, notices: Notices) -> Iterator[tuple[Table, float]]:
        """Yield each block with every column as the file has it, and the share of the file that has been read."""
        for rows, share in self.source.blocks(notices):
            yield self._with_shown_units(self._table(rows, notices)), share

    def _with_shown_units(self, table: Table) -> Table:
        """Return the table with the units that a workbook's number formats show."""
        if not self.source.shown_units or self.long_form:  # whose values are in several units
            return table
        shown = {
            self._headers[place] or f"column_{place + 1}": self.source.shown_units.get(place, set())
            for place in self._places
        }
        columns = [
            with_shown_unit(table, column, shown.get(column.header, set())) for column in table.columns
        ]
        return replace(table, columns=columns)

    def time_reader(self, first: Table) -> TimeReader:
        """Return a reader of the file's times, from its first block."""
        named = DATE_IN_NAME.search(self.path.name)
        origin = Origin(
            _seconds(self.source.start),
            _seconds("-".join(named.groups()) if named else ""),
            self.source.period_s,
        )
        return TimeReader(first, origin)

    def _table(self, rows: Rows, notices: Notices) -> Table:
        if not self._decimal:
            texts = list(filter(cells.is_text, rows.columns))
            self._decimal = cells.decimal_mark(texts, self.source.point_by_default) if texts else "."
        columns = [
            column_from(self._headers[place], place, rows.columns[place], self._decimal)
            for place in self._places
        ]
        return as_the_user_says(Table(columns, rows.numbers + notices.rows_before, self.options, notices))


def _starts_with_seconds(table: Table) -> bool:
    """Return whether a table has no time and no header, and its first column rises evenly, but not as a counter."""
    column = table.columns[0]
    if column.name != "column_1" or not column.holds_numbers or len(table) < 5 or time_columns(table):
        return False
    steps = np.diff(table.numbers(column))
    is_even = np.mean(np.isclose(steps, steps[0], rtol=0.01)) > 0.9
    return bool(is_even and steps[0] > 0 and steps[0] != 1)


def _named_by_file(header: str, path: Path) -> str:
    """Return a header, with the file's name in place of Value if the file is named for a quantity, as CH4.csv is."""
    title, unit = split_header(header)
    if slug(title) != "value":
        return header
    name = DATE_IN_NAME.sub("", path.name.partition(".")[0]).strip(" _-")
    return f"{name} ({unit})".removesuffix(" ()") if quantity_in(name) else header


def _seconds(stamp: str) -> float | None:
    if not stamp:
        return None
    [seconds] = parse_stamps(pa.array([stamp]), "ymd", None, lambda zone: None).tolist()
    return seconds if seconds > 0 else None
