"""The files of one table or log, read one after another, with each row's time where that is needed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edge.errors import UserError, at
from edge.model.card import Floats
from trainer.progress import progress_bar
from trainer.tables.files.paths import distinct_names, table_files
from trainer.tables.notices import Notices
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.table import Table
from trainer.tables.table_file import Start, TableFile
from trainer.tables.time import stamps
from trainer.tables.time.columns import joined, refuse_a_time_for_each_channel
from trainer.tables.time.reader import TimeReader


class FileBlock(NamedTuple):
    """A block of rows, and the file that it is from."""

    file: TableFile
    table: Table


class FileSeries:
    """Files that have rows. With `progress`, each long pass over them shows a bar on a terminal."""

    def __init__(
        self, paths: Sequence[Path], options: ReadOptions, purpose: Purpose, notices: Notices, progress: bool
    ) -> None:
        found = table_files(paths, notices)
        self._names = distinct_names(found)
        self.files: list[TableFile] = []
        self.are_dated = True  # or else each file follows the one before it
        self._progress = progress
        self._are_several = len(found) > 1 or paths[0].is_dir()
        will_be_sorted = purpose.as_log and len(found) > 1
        with progress_bar("opening", len(found), "file", self._progress) as bar:
            for path in found:
                with self.at(path):
                    file = TableFile(path, options, purpose, notices, with_times=will_be_sorted)
                if file.columns:
                    self.files.append(file)
                elif len(found) > 1:
                    notices.say(f"left out {path.name}, which has no rows")
                bar.update()
        if not self.files:
            what = "there are no rows below the header" if file.source.headers else "the file is empty"
            raise UserError(f"{what}; export the table again")

    def at(self, path: Path) -> AbstractContextManager[None]:
        """Put a file's name in front of any UserError, if there are several."""
        return at(self._names[path]) if self._are_several else nullcontext()

    def sort_by_time(self) -> dict[TableFile, float]:
        """Put the files in the order of their first times, if all have dates. Return each file's first time."""
        if len(self.files) == 1:
            return {self.files[0]: -np.inf}
        starts = {}
        with progress_bar("sorting", len(self.files), "file", self._progress) as bar:
            for file in self.files:
                starts[file], is_dated = self._start_of(file)
                self.are_dated &= is_dated
                bar.update()
        if self.are_dated:
            self.files.sort(key=starts.__getitem__)
        return starts

    def _start_of(self, file: TableFile) -> Start:
        if file.known_times:
            return file.known_times.start
        with self.at(file.path):
            first, _ = next(file.blocks(Notices()))
            reader = file.time_reader(first)
            return Start(float(self._times(first, reader)[0]), reader.is_dated)

    def blocks(self, notices: Notices, *, timed: bool, task: str = "reading") -> Iterator[FileBlock]:
        """Yield every block of every file. If they are `timed`, a time that cannot be read is refused."""
        sizes = [file.path.stat().st_size for file in self.files]
        last_row = done = 0
        reader = None
        with progress_bar(task, sum(sizes), "B", self._progress) as bar:
            for index, file in enumerate(self.files):
                if len(self.files) > 1:
                    notices.begin_file(self._names[file.path], last_row)
                before = reader if index and file.columns_match(self.files[index - 1]) else None
                reader = None
                with self.at(file.path):
                    for table, share in file.blocks(notices):
                        if timed:
                            reader = reader or self._reader(file, table, before)
                            table.times = self._times(table, reader)
                        last_row = int(table.row_numbers[-1])
                        yield FileBlock(file, table)
                        bar.update(done + round(share * sizes[index]) - bar.n)
                done += sizes[index]

    def _reader(self, file: TableFile, first: Table, before: TimeReader | None) -> TimeReader:
        if file.known_times:
            reader = copy(file.known_times.reader)
            for text in file.known_times.assumptions:
                first.notify(text)
        else:
            refuse_a_time_for_each_channel(first)
            reader = file.time_reader(first)
        if before and not self.are_dated:
            reader.last_s = before.last_s
        return reader

    def _times(self, table: Table, reader: TimeReader) -> Floats:
        if not reader.has_time:
            raise UserError(
                "there is no time column; give the time between rows, as in --period 30s, "
                "or name the column, as in --column time=HEADER"
            )
        try:
            times = reader.read(table)
        except stamps.UnclearDates:
            self._settle_date_order()
            table.options = self.files[0].options
            times = reader.read(table)
        unreadable = np.isnan(times)
        if unreadable.any():
            row = int(np.argmax(unreadable))
            cell = joined(reader.columns(table))[row].as_py().strip()[:40]
            if row == 0 and re.search(
                r"(?i)\b(min|max)\b|最[大小]", joined(table.columns, rows=1)[0].as_py()
            ):
                raise UserError(
                    f"{table.notices.rows_text(table.row_numbers[:1])} is a second row of names; "
                    "give each column one whole name, such as CH4 max (%)"
                )
            raise UserError(
                f"the time ({repr(cell) if cell else 'empty'}) cannot be read in {table.rows_text(unreadable)}; "
                "give its --time-format, such as '%d/%m/%Y %H:%M:%S', or delete the row if it is no reading"
            )
        return times

    def _settle_date_order(self) -> None:
        """Look through the whole log for a date that shows which number is the day."""
        dates: set[stamps.Date] = set()
        for file, table in self.blocks(Notices(), timed=False, task="reading dates"):
            dates |= file.time_reader(table).short_dates(table)
            if len(stamps.fitting_orders(dates)) < 2:
                break
        order = stamps.date_order(dates)
        for file in self.files:
            file.options = replace(file.options, date_order=order)
            file.known_times = None  # they were read without this order
