"""From a table to a log: readings in time order."""

from dataclasses import dataclass

import numpy as np

from edge.durations import duration_text
from edge.errors import UserError
from edge.model.card import Floats
from trainer.dataset import varies
from trainer.tables import data_checks
from trainer.tables.table import Column, Table
from trainer.tables.time_columns import time_columns
from trainer.tables.times import read_times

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


def read_log(table: Table, target: str, ignore: tuple[str, ...], period_s: float | None) -> Log:
    """Read the target, and every other column of varying numbers. `period_s` stands in for a time column."""
    first = table.column(target, "--target")
    if not (first.sample() and first.holds_numbers()):
        raise UserError(f"'{first.header}' does not hold numbers; choose another --target")
    unused = [first, *time_columns(table), *(table.column(name, "--ignore") for name in ignore)]
    columns = [first]
    values = [_readings(table, first)]
    for column in table.columns:
        if any(column is other for other in unused):
            continue
        readings = _readings(table, column) if column.holds_numbers() else None
        if readings is not None and _is_varying_reading(readings):
            columns.append(table.column(column.name, "the forecast"))  # which refuses two of one name
            values.append(readings)
        else:
            table.notify(f"'{column.header}' is no varying reading, so it is left out")
    if len(columns) > MOST_CHANNELS:
        raise UserError(
            f"a forecast takes at most {MOST_CHANNELS} channels, and this has {len(columns)}; --ignore some"
        )
    for column, readings in zip(columns, values, strict=True):
        table.report_gaps(column, np.isnan(readings), "the history breaks there")
    if bare := [column.name for column in columns if not column.unit]:
        table.notify(
            f"no unit for {', '.join(bare)}, and a gateway will not assume one; give --unit CHANNEL=UNIT"
        )
    time_is_ignored = any(table.find(name) in time_columns(table) for name in ignore)
    if period_s and not time_is_ignored:
        _refuse_contrary_period(table, period_s)
    channels = tuple((column.name, column.unit) for column in columns)
    return Log(channels, _times(table, period_s), np.column_stack(values))


def _readings(table: Table, column: Column) -> Floats:
    return data_checks.without_impossible(column, table.numbers(column))


def _is_varying_reading(readings: Floats) -> bool:
    """Say whether most cells hold a number, and those vary, and do not just count the rows."""
    known = readings[~np.isnan(readings)]
    if 2 * len(known) < len(readings):
        return False
    return bool(varies(known[:, None])[0]) and not np.all(np.diff(known) == 1)


def _refuse_contrary_period(table: Table, period_s: float) -> None:
    try:
        times = read_times(table)
    except UserError:  # times that cannot be read are what --period is for
        return
    if times is None:
        return
    known = np.flatnonzero(~np.isnan(times))
    ticks = known[1:][np.diff(times[known]) != 0]
    if len(ticks) < 2:
        return
    step_s = float(np.median(np.diff(times[ticks]) / np.diff(ticks)))
    # A clock coarser than the rows, such as a date, shows only that so many rows cannot fit.
    coarse = len(ticks) < 0.9 * len(known)
    contrary = period_s > 1.5 * step_s if coarse else abs(step_s - period_s) > 0.1 * period_s
    if contrary:
        found = f"are {duration_text(step_s)} apart" if step_s > 0 else "run backwards"
        raise UserError(
            f"--period is {duration_text(period_s)}, but the log's own times {found}; "
            "leave out --period, or --ignore the time column if it is wrong"
        )


def _times(table: Table, period_s: float | None) -> Floats:
    if period_s:
        return np.arange(len(table.row_numbers), dtype=np.float64) * period_s
    times = read_times(table)
    if times is None:
        raise UserError("there is no time column; give the time between rows, as in --period 30s")
    steps = np.diff(times, prepend=times[0])
    unreadable = np.isnan(times)
    if unreadable.any() or np.median(steps) <= 0:
        rows = table.rows_text(unreadable if unreadable.any() else steps <= 0)
        raise UserError(
            f"the time is unreadable or does not advance in {rows}; sort it oldest first, or give --period"
        )
    if np.any(steps < 0):
        table.notify(f"the time steps back in {table.rows_text(steps < 0)}: the history breaks there")
    return np.cumsum(np.where(steps < 0, HISTORY_BREAK_S, steps))
