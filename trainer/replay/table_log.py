"""A table as a log: a logger's own file, or what `edge-console export readings` printed."""

import re
from collections.abc import Iterator, Sequence
from itertools import repeat
from pathlib import Path

import msgspec
import numpy as np

from edge.config.gateway import Config
from edge.errors import UserError, at
from edge.journal import version1
from edge.journal.actions import ACTIONS_HEADER, NO_ACTIONS, UPTIME_HEADER
from edge.journal.records import Actions
from edge.model.card import Floats
from edge.monitor.plan.channel import Channel
from edge.units import CONCENTRATIONS, conversion
from firmware_bridge.readings import Quality, Reading
from trainer.replay.log import Binding, Log, LogRow, Notify, Record, block_of, with_doubted
from trainer.replay.pieces import table_pieces
from trainer.tables.cells import tidy
from trainer.tables.options import ReadOptions
from trainer.tables.table import Column, Table
from trainer.tables.time_columns import time_columns
from trainer.tables.times import read_times

BAD_QUALITIES = {quality.value: quality for quality in Quality if quality is not Quality.GOOD}
ZONE = re.compile(r":\d\d(?:\.\d+)? ?([+-](?!00:?00)\d\d(?::?\d\d)?)$")


def table_log(path: Path, configs: Sequence[Config], options: ReadOptions, notify: Notify) -> Log:
    """Yield the table in blocks, with the readings in each config's own units."""
    with at(path):
        before = None
        for table in table_pieces(path, options, notify):
            recorded = {UPTIME_HEADER, ACTIONS_HEADER} <= {column.header for column in table.columns}
            times = _times(table, before, recorded)
            readings = zip(*(_rows(table, config.sensed, recorded) for config in configs), strict=True)
            if recorded:
                bindings = [_binding(table, config.sensed) for config in configs]
                rows = []
                for number, time, own, record in zip(
                    table.row_numbers, times.tolist(), readings, _records(table), strict=True
                ):
                    whole = list(map(with_doubted, own, repeat(record.actions.doubted), bindings))
                    rows.append(LogRow(number, time, whole, record))
            else:
                rows = list(map(LogRow, table.row_numbers, times.tolist(), readings, repeat(None)))
            yield block_of(rows)
            before = float(times[-1])


def _times(table: Table, before: float | None, recorded: bool) -> Floats:
    """Return each row's time, and refuse or point out doubtful ones. `before` ends the piece before."""
    times = read_times(table, before)
    if times is None:
        raise UserError("there is no time column; add one named time, with dates or seconds")
    if np.isnan(times).any():
        row = int(np.argmax(np.isnan(times)))
        cell = " ".join(column.cells[row] for column in time_columns(table)).strip()[:40]
        raise UserError(
            f"the time ({repr(cell) if cell else 'empty'}) cannot be read in {table.rows_text(np.isnan(times))}; "
            "write it as 2024-12-31 23:59:00, or delete the row if it is no reading"
        )
    steps = np.diff(times, prepend=times[0] if before is None else before)
    if before is None and np.sum(steps < 0) > np.sum(steps > 0):
        raise UserError("the rows run backwards in time; sort them with the oldest first")
    if np.any(steps < 0) and not recorded:
        table.notify(f"the time steps back in {table.rows_text(steps < 0)}: taken as a clock that was set")
    repeated = np.diff(times, prepend=np.nan) == 0
    if repeated.sum() > max(1, len(times) / 10) and not recorded:
        table.notify(
            f"the time is that of the row above in {table.rows_text(repeated)}, so no time passes there and "
            "alarms may merge; give each row its own time, as in 2024-12-31 23:59:00"
        )
    cells = (cell for column in time_columns(table) for cell in column.sample())
    if zone := next(filter(None, map(ZONE.search, cells)), None):
        table.notify(f"its times are in the zone {zone[1]}, and are shown in UTC")
    return times


def _rows(table: Table, channels: dict[str, Channel], recorded: bool) -> Iterator[dict[str, Reading]]:
    bound = [(table.column(c.name, "the channel of that name"), c) for c in channels.values()]
    # A log usually holds the gateway's own channels, but CO in % read as ppm would look safe.
    if bare := [(column, c.unit) for column, c in bound if c.unit in CONCENTRATIONS and not column.unit]:
        taken = ", ".join(f"'{column.header}' in {unit}" for column, unit in bare)
        table.notify(
            f"no unit is stated, so the config's is taken: {taken}; if that is wrong, give --unit CHANNEL=UNIT"
        )
    columns = [_readings(table, column, channel, recorded) for column, channel in bound]
    return (dict(zip(channels, row, strict=True)) for row in zip(*columns, strict=True))


def _binding(table: Table, channels: dict[str, Channel]) -> Binding:
    binding: Binding = {}
    for name, channel in channels.items():
        unit = table.column(name, "the channel of that name").unit or channel.unit
        binding[name] = (
            None if unit == channel.unit else conversion(unit, channel.unit, target_lel=channel.lel)
        )
    return binding


def _readings(table: Table, column: Column, channel: Channel, recorded: bool) -> list[Reading]:
    values = table.numbers_in(column, channel.unit, channel.lel)
    if not recorded:
        table.report_gaps(column, np.isnan(values), "no good reading")
    readings: list[Reading] = values.tolist()
    for index in np.flatnonzero(np.isnan(values)).tolist():
        cell = tidy(column.cells[index])  # the console's export gives a bad reading as its quality
        readings[index] = BAD_QUALITIES.get(
            cell, Quality.OVER_RANGE if cell[:1] in (">", "≥") else Quality.MISSING
        )
    return readings


def _records(table: Table) -> Iterator[Record]:
    uptime, actions, states, labels = (
        table.column(header, "a gateway's record")
        for header in (UPTIME_HEADER, ACTIONS_HEADER, "state", "class")
    )
    seconds = table.numbers(uptime)
    if np.isnan(seconds).any():
        raise UserError(f"the uptime cannot be read in {table.rows_text(np.isnan(seconds))}; export it again")
    # By the header as written, since normalising may turn a channel's name into its quantity's.
    inhibits = {c.header.split(" (")[0]: c.cells for c in table.columns if Quality.INHIBITED in c.cells}
    rows = zip(seconds.tolist(), states.texts(), labels.texts(), actions.texts(), strict=True)
    for index, (uptime_s, state, label, done) in enumerate(rows):
        inhibited = frozenset(name for name, cells in inhibits.items() if cells[index] == Quality.INHIBITED)
        yield Record(
            uptime_s,
            state,
            label.removeprefix("'") or None,
            _actions(done, table.row_numbers[index]) if done else NO_ACTIONS,
            inhibited,
        )


def _actions(cell: str, row: int) -> Actions:
    if not cell.startswith("{"):
        return version1.actions(cell)
    try:
        return msgspec.json.decode(cell, type=Actions)
    except msgspec.DecodeError:
        raise UserError(f"the actions cannot be read in row {row}; export it again") from None
