"""Reading files as one table, whole or in blocks. Every command reads through here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError
from edge.text import comma_list
from trainer.tables.columns import refuse_unknown_names
from trainer.tables.companions import find_companions, named_by
from trainer.tables.file_series import FileSeries
from trainer.tables.files.paths import table_files
from trainer.tables.joining import by_key, emptied, stacked
from trainer.tables.long_form import LongForm, Tag, is_named_as_a_tag, places_that_share, tag_prefixes
from trainer.tables.notices import Notices
from trainer.tables.options import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, Purpose, ReadOptions
from trainer.tables.own_rows import names_on_own_rows, with_own_rows, with_standing_values
from trainer.tables.qualities import quality_stem
from trainer.tables.table import Column, Table
from trainer.tables.table_file import TableFile
from trainer.tables.time.columns import time_columns
from trainer.tables.time.reader import read_times
from trainer.tables.time_order import TimeOrder


def read_table(
    paths: Sequence[Path], options: ReadOptions, purpose: Purpose, notices: Notices, progress: bool = False
) -> Table:
    """Return all the rows of some files and folders. A channel's last sample stands in the rows of others."""
    too_large = "; give fewer files, or split it"
    if sum(path.stat().st_size for path in table_files(paths, notices)) > MAX_BYTES:
        raise UserError(f"a table is at most {MAX_BYTES >> 20} MB{too_large}")
    blocks = []
    rows = size = 0
    for block in read_blocks(paths, options, purpose, notices, progress):
        blocks.append(block)
        rows += len(block)
        size += sum(column.cells.nbytes for column in block.columns)
        if rows > MAX_ROWS or rows * len(block.columns) > MAX_CELLS or size > 1.5 * MAX_BYTES:
            raise UserError(f"a table has at most {MAX_ROWS:,} rows and {MAX_CELLS:,} cells{too_large}")
    table = stacked(blocks)
    if table.times is None and (names := _only_on_own_rows(table)):
        table = with_own_rows(table, names)
        read_times(table)
    has_unsampled_rows = any(column.own_rows and column.cells.null_count for column in table.columns)
    if table.times is not None and has_unsampled_rows:
        table.notify(
            "the channels are not all sampled in each row, so each value is repeated until the next is due"
        )
        table = with_standing_values(table, table.known_times)
    notices.flush()
    return table


def _only_on_own_rows(table: Table) -> set[str]:
    """Return the columns on rows of their own, if no row has them all. Otherwise an empty cell is a gap."""
    names = names_on_own_rows(table)
    filled = [column.cells.is_valid() for column in table.columns if column.name in names]
    return names if names and time_columns(table) and not np.all(filled, axis=0).any() else set()


def read_blocks(
    paths: Sequence[Path], options: ReadOptions, purpose: Purpose, notices: Notices, progress: bool = False
) -> Iterator[Table]:
    """Yield the rows of some files and folders in blocks, each with every column. A log's have their times."""
    series = FileSeries(paths, options, purpose, notices, progress)
    files = series.files
    are_alike = all(file.columns_match(files[0]) for file in files)
    have_times = all(file.time_names or options.period for file in files)
    every = {key: column for file in files for key, column in by_key(file.own_columns()).items()}
    if any(file.long_form for file in files):
        survey = _survey_tags(series, notices)
        every = by_key(survey.columns)
        blocks = _by_tag(series, notices, survey, purpose)
    elif purpose.as_log or (have_times and not are_alike):
        blocks = _in_order_of_time(series, notices, are_alike)
    else:
        blocks = (file.companions.attach(table) for file, table in series.blocks(notices, timed=False))
    known = [*every.values(), *(column for file in files for column in file.columns)]
    refuse_unknown_names(Table(known, np.arange(0), options, notices), purpose)

    on_own_rows: set[str] = set()
    for block in blocks:
        own = by_key(block.columns)
        block.columns += [emptied(column, len(block)) for key, column in every.items() if key not in own]
        if purpose.as_log:
            on_own_rows |= names_on_own_rows(block)
        yield with_own_rows(block, on_own_rows)


def _in_order_of_time(series: FileSeries, notices: Notices, are_alike: bool) -> Iterator[Table]:
    """Yield one file after another. Where files overlap in time, as those of two sensors do, they are merged."""
    starts = series.sort_by_time()
    may_overlap = series.are_dated or not are_alike
    next_starts = dict(zip(series.files, _earliest_after([starts[f] for f in series.files]), strict=True))
    order = TimeOrder()
    for file, blocks in groupby(series.blocks(notices, timed=True), key=lambda block: block.file):
        next_start = next_starts[file] if may_overlap else np.inf
        for index, (_, table) in enumerate(blocks):
            steps = np.diff(table.known_times)
            if index == 0 and np.sum(steps < 0) > np.sum(steps > 0):
                with series.at(file.path):
                    raise UserError("the rows run backwards in time; sort them with the oldest first")
            if index:
                _refuse_a_second_place(table, file)
            table = file.companions.attach(table)
            if order or table.known_times[-1] > next_start:
                table = with_own_rows(table, names_on_own_rows(table))
                order.add(
                    file, replace(table, columns=[c for c in table.columns if c.name not in file.time_names])
                )
                yield from order.release(min(next_start, table.known_times[-1]))
            else:
                yield table
        yield from order.release(next_start)


def _earliest_after(times: list[float]) -> list[float]:
    """Return for each time the earliest of those that follow it in the list."""
    return list(accumulate([np.inf, *times[:0:-1]], min))[::-1]


def _refuse_a_second_place(table: Table, file: TableFile) -> None:
    """Raise a UserError if several places begin to share a file whose first block had only one."""
    ignored = table.named(table.options.ignore)
    tags = [column for column in table.columns if is_named_as_a_tag(column) and column not in ignored]
    times = [column for column in table.columns if column.name in file.time_names]
    if times and (sharing := places_that_share(table, times, tags)):
        raise UserError(
            f"after {table.notices.rows_text(table.row_numbers[:1])}, '{sharing[0].header}' shows several sensors "
            "where there was one; split the file there, or --ignore that column"
        )


class TagSurvey(NamedTuple):
    """What a first pass finds in a log in long form."""

    prefixes: dict[Tag, str]  # what each tag adds to a header
    columns: list[Column]  # with no cells
    earliest_after: list[float]  # for each block, the earliest time in those that follow


def _survey_tags(series: FileSeries, notices: Notices) -> TagSurvey:
    forms: dict[Tag, LongForm] = {}
    earliest = []
    for file, table in series.blocks(Notices(), timed=True, task="finding tags"):
        if not file.long_form:
            raise UserError(f"{file.path.name} has no tags, unlike the other files; give files of one form")
        if file.long_form.left_out:
            notices.say(f"left out {comma_list(file.long_form.left_out)}, since each row gives one value")
        earliest.append(table.known_times.min())
        forms |= dict.fromkeys(file.long_form.tags(table)[0], file.long_form)
        if len(forms) > MAX_COLUMNS:
            raise UserError(f"it has over {MAX_COLUMNS:,} tags; export only those that you need")
    prefixes = tag_prefixes(list(forms))
    tagged = {c.name: c for tag, form in forms.items() for c in form.empty_columns(table, prefixes[tag])}
    columns = list(tagged.values())
    headers = comma_list([column.header for column in columns])
    notices.say(
        f"it is in long form, so each tag is a column: {headers}; "
        "if that is wrong, give its tag column to --ignore, or in training to --category"
    )
    return TagSurvey(prefixes, columns, _earliest_after(earliest))


def _by_tag(series: FileSeries, notices: Notices, survey: TagSurvey, purpose: Purpose) -> Iterator[Table]:
    """Yield a log in long form with a column for each tag, whether its rows are sorted by time or by tag."""
    order = TimeOrder()
    readings = [column for column in survey.columns if not quality_stem(column)]
    last_marks: dict[str, str | None] = {
        column.name: None
        for column in survey.columns
        if (stem := quality_stem(column)) and named_by(stem, readings) and column.name not in purpose.names
    }
    # A log that is still being written may have grown since the survey.
    for (file, table), earliest_after in zip(
        series.blocks(notices, timed=True), survey.earliest_after, strict=False
    ):
        assert file.long_form
        for source, part in file.long_form.split(table, survey.prefixes):
            order.add((file, source), part)
        for block in order.release(earliest_after):  # a quality may be a tag of its own, as in CH4.Quality
            absent = [c for c in survey.columns if c.name in last_marks and not block.find_all(c.name)]
            columns = [*block.columns, *(emptied(column, len(block)) for column in absent)]
            block.columns = [_with_standing_marks(column, last_marks) for column in columns]
            own = Purpose(names=(*purpose.names, *(c.header for c in block.columns if not quality_stem(c))))
            yield find_companions(block, own, block.columns[:1]).attach(block)


def _with_standing_marks(column: Column, last_marks: dict[str, str | None]) -> Column:
    """Return a quality's tag with each mark repeated until the next, since a historian stores only its changes.

    `last_marks` names those tags, and carries their marks from block to block. Other columns stay as they are.
    """
    if column.name not in last_marks:
        return column
    marks = pc.fill_null_forward(column.cells.cast(pa.string())).fill_null(last_marks[column.name])
    last_marks[column.name] = marks[-1].as_py()
    return replace(column, cells=marks, values=None)
