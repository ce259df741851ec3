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


@dataclass(frozen=True)
class Log:
    channels: tuple[tuple[str, str], ...]  # names and units; the target is first
    times: Floats
    values: Floats  # NaN where there is no reading

    def step_s(self) -> float:
        return float(np.median(np.diff(self.times)))

    def with_channels(self, indices: list[int]) -> "Log":
        return Log(tuple(self.channels[index] for index in indices), self.times, self.values[:, indices])


def read_log(table: Table, target: str, ignore: tuple[str, ...], period_s: float | None) -> Log:
    first = table.column(target, "--target")
    if not (first.sample() and first.holds_numbers()):
        raise UserError(f"'{first.header}' does not hold numbers; choose another --target")
    unused = [first, *time_columns(table), *(table.column(name, "--ignore") for name in ignore)]
    columns, values = [first], [_readings(table, first)]
    for column in (column for column in table.columns if not any(column is other for other in unused)):
        readings = _readings(table, column) if column.holds_numbers() else np.full(1, np.nan)
        known = readings[~np.isnan(readings)]
        if 2 * len(known) < len(readings) or not varies(known[:, None])[0] or np.all(np.diff(known) == 1):
            table.notify(f"'{column.header}' is no varying reading, so it is left out")
        else:
            columns.append(table.column(column.name, "the forecast"))
            values.append(readings)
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
    if period_s and not any(table.find(name) in time_columns(table) for name in ignore):
        _refuse_contrary_period(table, period_s)
    return Log(
        tuple((column.name, column.unit) for column in columns),
        _times(table, period_s),
        np.column_stack(values),
    )


def _readings(table: Table, column: Column) -> Floats:
    values = table.numbers(column)
    return (
        values if np.isnan(values).all() else np.where(data_checks.impossible(column, values), np.nan, values)
    )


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
    if period_s > 1.5 * step_s if coarse else abs(step_s - period_s) > 0.1 * period_s:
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
    if np.isnan(times).any() or np.median(steps) <= 0:
        rows = table.rows_text(np.isnan(times) if np.isnan(times).any() else steps <= 0)
        raise UserError(
            f"the time is unreadable or does not advance in {rows}; sort it oldest first, or give --period"
        )
    if np.any(steps < 0):
        table.notify(f"the time steps back in {table.rows_text(steps < 0)}: the history breaks there")
    return np.cumsum(np.where(steps < 0, 1e6, steps))
