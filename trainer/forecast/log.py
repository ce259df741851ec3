"""Reads a table as a forecast's log, which has readings in time order."""

from dataclasses import dataclass

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats
from trainer.dataset import varies
from trainer.tables import data_checks
from trainer.tables.binding import column_for
from trainer.tables.inputs import is_row_counter
from trainer.tables.own_rows import sampled
from trainer.tables.table import Column, Table
from trainer.tables.time.columns import time_columns

MOST_CHANNELS = 32
HISTORY_BREAK_S = 1e6  # stands for a step back in time


@dataclass(frozen=True)
class Log:
    """The readings of some channels, with a row for each time."""

    channels: tuple[tuple[str, str], ...]  # names and units; the target is first
    times: Floats
    values: Floats  # NaN where there is no reading

    def step_s(self) -> float:
        """Return the usual time between rows."""
        return float(np.median(np.diff(self.times)))

    def with_channels(self, indices: list[int]) -> "Log":
        """Return the log with only these channels."""
        return Log(tuple(self.channels[index] for index in indices), self.times, self.values[:, indices])


def read_log(table: Table, target: str) -> Log:
    """Read the target, and every other column of varying numbers, in the rows where the target was sampled."""
    first = column_for(table, target, [target], "--target")
    if not (first.sample and first.holds_numbers):
        raise UserError(f"'{first.header}' does not hold numbers; choose another --target")
    unused = [*table.find_all(first.header), *time_columns(table), *table.named(table.options.ignore)]
    rows = sampled(first)
    columns = [first]
    values = [_readings(table, first)]
    for column in table.columns:
        if column in unused:
            continue
        readings = _readings(table, column) if column.holds_numbers else None
        if readings is not None and _is_varying_reading(column, readings[rows]):
            columns.append(table.column(column.name, "the forecast"))  # which refuses two of one name
            values.append(readings)
        else:
            table.notify(f"'{column.header}' is no varying reading, so it is left out")
    if len(columns) > MOST_CHANNELS:
        raise UserError(
            f"a forecast takes at most {MOST_CHANNELS} channels, and this has {len(columns)}; --ignore some"
        )
    for column, readings in zip(columns, values, strict=True):
        table.report_gaps(
            column, np.isnan(readings) & rows, "one such row is bridged, and two break the history"
        )
    table.notices.flush()
    if bare := [column.name for column in columns if not column.unit]:
        table.notify(
            f"no unit for {', '.join(bare)}, and a gateway will not assume one; give --unit CHANNEL=UNIT"
        )
    channels = tuple((column.name, column.unit) for column in columns)
    return Log(channels, _times(table, rows), np.column_stack([readings[rows] for readings in values]))


def _readings(table: Table, column: Column) -> Floats:
    return data_checks.without_impossible(column, table.numbers(column))


def _is_varying_reading(column: Column, readings: Floats) -> bool:
    """Say whether most cells hold a number, and those vary, and do not just count the rows."""
    known = readings[~np.isnan(readings)]
    if 2 * len(known) < len(readings):
        return False
    return bool(varies(known[:, None])[0]) and not is_row_counter(column, known)


def _times(table: Table, rows: np.ndarray) -> Floats:
    """Return the seconds from the first of these rows, on a clock that never steps back."""
    steps = np.zeros(len(table))
    steps[rows] = np.diff(table.known_times[rows], prepend=table.known_times[rows][0])
    if np.median(steps[rows]) <= 0:
        raise UserError(
            f"the time does not advance in {table.rows_text(rows & (steps <= 0))}; "
            "give each row its own time, or give --period"
        )
    if np.any(steps < 0):
        table.notify(f"the time steps back in {table.rows_text(steps < 0)}: the history breaks there")
    return np.cumsum(np.where(steps < 0, HISTORY_BREAK_S, steps)[rows])
