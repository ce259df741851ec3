"""Reads a table as a log to replay: a logger's own file, or what `edge-console export readings` printed."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import pyarrow.compute as pc

from edge.config.gateway import Config
from edge.errors import UserError, at
from edge.journal import version1
from edge.journal.actions import ACTIONS_HEADER, NO_ACTIONS, UPTIME_HEADER
from edge.journal.records import Actions
from edge.model.card import Floats
from edge.monitor.plan.channel import Channel
from edge.quantities import slug
from firmware_bridge.readings import Quality
from trainer.replay.log import NOT_SAMPLED, QUALITIES, Block, Log, Record, Samples
from trainer.tables import cells
from trainer.tables.binding import column_for, refuse_gases_without_units
from trainer.tables.files.paths import describe_paths
from trainer.tables.notices import Notices
from trainer.tables.options import Purpose, ReadOptions
from trainer.tables.own_rows import sampled
from trainer.tables.read import read_blocks
from trainer.tables.table import Column, Table, in_unit

OVER_RANGE = re.compile(
    r"[>≥].*|\+?(over|ovr|ovl|o\.?[lr]\.?|overload|overflow)|\+{3,}|超量程|上溢", re.IGNORECASE
)
FLAGGED = re.compile(r"([\d.,]+) ?[*!?#]+")
BAD_QUALITIES = {quality.replace("_", ""): quality for quality in Quality if quality is not Quality.GOOD}


def table_log(
    paths: Sequence[Path],
    configs: Sequence[Config],
    options: ReadOptions,
    notices: Notices,
    progress: bool = False,
) -> Log:
    """Yield the tables as one log, in blocks, with the readings in each config's own units."""
    purpose = Purpose(as_log=True, names=tuple(name for config in configs for name in config.sensed))
    before_s = np.nan
    try:
        with at(describe_paths(paths)):
            for table in read_blocks(paths, options, purpose, notices, progress):
                is_recorded = {UPTIME_HEADER, ACTIONS_HEADER} <= {column.header for column in table.columns}
                records = list(_records(table)) if is_recorded else None
                if not is_recorded:
                    _report_odd_times(table, np.diff(table.known_times, prepend=before_s))
                reader = _SampleReader(table, records)
                yield Block(
                    table.row_numbers, table.known_times, [reader.read(c.sensed) for c in configs], records
                )
                before_s = table.known_times[-1]
    finally:
        notices.flush()


def _report_odd_times(table: Table, steps: Floats) -> None:
    table.notices.gather(
        "the time steps back in", table.row_numbers[steps < 0], ": taken as a clock that was set"
    )
    repeated = steps == 0
    on_own_rows = any(column.own_rows for column in table.columns)
    if repeated.sum() > max(1, len(table) / 10) and not on_own_rows:
        ending = (
            ", so no time passes there and alarms may merge; give each row its own time, or give --period"
        )
        table.notices.gather("the time is that of the row above in", table.row_numbers[repeated], ending)


class _SampleReader:
    """Reads the channels of one block. A column that two configs share is read, and reported, once."""

    def __init__(self, table: Table, records: list[Record] | None) -> None:
        self._table = table
        self._records = records
        self._found: dict[str, Samples] = {}  # by header, in the column's own unit

    def read(self, channels: Mapping[str, Channel]) -> dict[str, Samples]:
        """Return each channel's samples, in its own unit."""
        fields = Counter(channel.field for channel in channels.values())
        columns = {}
        for name, channel in channels.items():
            field = channel.field if fields[channel.field] == 1 else ""
            columns[name] = column_for(self._table, name, channels, "the config", field)
        refuse_gases_without_units(columns, {name: channel.unit for name, channel in channels.items()})
        found = {}
        for (name, channel), column in zip(channels.items(), columns.values(), strict=True):
            if column.header not in self._found:
                self._found[column.header] = self._samples(column, name)
            values, qualities = self._found[column.header]
            found[name] = Samples(
                in_unit(column, values, channel.unit, self._table.options.lel, channel.lel), qualities
            )
        return found

    def _samples(self, column: Column, name: str) -> Samples:
        values = self._table.numbers(column, doubted=True).copy()
        is_sampled = sampled(column)
        qualities = np.where(is_sampled, 0, NOT_SAMPLED).astype(np.uint8)
        if not (self._table.rearranged or is_sampled.any()):
            self._table.notices.gather(f"'{column.header}' is not sampled in", self._table.row_numbers, "")
        if column.doubts is not None:
            marked = cells.flags(column.doubts.is_valid()) & is_sampled
            qualities[marked] = cells.map_distinct(column.doubts.filter(marked), _quality_of_mark, np.uint8)
        has_no_number = np.isnan(values) & is_sampled
        if has_no_number.any():
            texts = column.cells.filter(has_no_number)
            values[has_no_number] = cells.map_distinct(texts, partial(_flagged_number, column), float)
            found = cells.map_distinct(texts, _quality_of_cell, np.uint8)
            is_unexplained = (found == QUALITIES.index(Quality.MISSING)) & (qualities[has_no_number] > 0)
            qualities[has_no_number] = np.where(is_unexplained, qualities[has_no_number], found)
        if self._records:  # a gateway writes a bad reading as its quality, and its number among the actions
            for row in np.flatnonzero(has_no_number).tolist():
                values[row] = self._records[row].actions.doubted.get(name, np.nan)
        else:
            self._table.report_gaps(column, is_sampled & (qualities > 0), "no good reading")
        return Samples(values, qualities)


def _flagged_number(column: Column, cell: str) -> float:
    """Return the number in a cell such as 1.8*, or NaN. It is no good reading, but may show a danger."""
    found = FLAGGED.fullmatch(cells.tidy(cell))
    return cells.parse_number(found[1], column.decimal or ".") if found else np.nan


def _quality_of_cell(cell: str) -> int:
    """Return the quality of a cell that has no number."""
    if OVER_RANGE.fullmatch(cells.tidy(cell)):
        return QUALITIES.index(Quality.OVER_RANGE)
    return QUALITIES.index(BAD_QUALITIES.get(slug(cell).replace("_", ""), Quality.MISSING))


def _quality_of_mark(mark: str) -> int:
    """Return the quality that a quality column's mark stands for."""
    return QUALITIES.index(BAD_QUALITIES.get(slug(mark).replace("_", ""), Quality.SENSOR_FAULT))


def _records(table: Table) -> Iterator[Record]:
    uptime, actions, states, labels = (
        table.column(header, "a gateway's record")
        for header in (UPTIME_HEADER, ACTIONS_HEADER, "state", "class")
    )
    seconds = table.numbers(uptime)
    if np.isnan(seconds).any():
        raise UserError(f"the uptime cannot be read in {table.rows_text(np.isnan(seconds))}; export it again")
    # By the header as written, since normalising may turn a channel's name into its quantity's.
    inhibits = {}
    for column in table.columns:
        is_inhibited = cells.flags(pc.equal(cells.as_text(column.cells), Quality.INHIBITED.value))
        if is_inhibited.any():
            inhibits[column.header.split(" (")[0]] = is_inhibited.tolist()
    rows = zip(seconds.tolist(), states.texts(), labels.texts(), actions.texts(), strict=True)
    for index, (uptime_s, state, label, done) in enumerate(rows):
        inhibited = frozenset(name for name, flags in inhibits.items() if flags[index])
        yield Record(
            uptime_s,
            state,
            label.removeprefix("'") or None,
            _actions(done, int(table.row_numbers[index])) if done else NO_ACTIONS,
            inhibited,
        )


def _actions(cell: str, row: int) -> Actions:
    if not cell.startswith("{"):
        return version1.actions(cell)
    try:
        return msgspec.json.decode(cell, type=Actions)
    except msgspec.DecodeError:
        raise UserError(f"the actions cannot be read in row {row}; export it again") from None
