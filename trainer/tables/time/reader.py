"""Reading each row's time as seconds, from its cells or from --period."""

import re
import time
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.durations import duration_text
from edge.errors import UserError, at
from edge.model.card import Floats
from trainer.tables.cells import Cells
from trainer.tables.table import Column, Table
from trainer.tables.time import columns as time_columns
from trainer.tables.time import stamps
from trainer.tables.time.clocks import (
    SECONDS_PER_UNIT,
    clock_form,
    elapsed_seconds,
    is_elapsed,
    is_hhmmss,
    seconds_of_day,
    time_unit,
)
from trainer.tables.time.stamps import DAY_S

EXCEL_DAYS = (20_000, 80_000)  # 1954 to 2119
EXCEL_1970 = 25_569
YEAR_S = 365.25 * DAY_S
NO_DATE_S = 946_684_800  # 2000-01-01, for times of day that have no date
PART_S = {"hour": 3600, "minute": 60, "second": 1, "ms": 0.001}
PART_MOST = {"hour": 24, "minute": 59, "second": 60, "ms": 999}


class Origin(NamedTuple):
    """What a file says of its times outside its rows."""

    start_s: float | None = None  # from which they count
    day_s: float | None = None  # the date in its name
    period_s: float | None = None


def read_times(table: Table) -> Floats | None:
    """Return each row's time in seconds, with NaN where it is unreadable, or None if there is no time."""
    if table.times is None and (reader := TimeReader(table, Origin())).has_time:
        table.times = reader.read(table)
    return table.times


class TimeReader:
    """Reads the times of one file, block after block, in the form that its first block shows."""

    def __init__(self, first: Table, origin: Origin) -> None:
        self.last_s: float | None = None  # of the row above
        self.is_dated = True  # or else its times say nothing of its place among other files
        self._start_s = origin.start_s
        self._day_s = origin.day_s
        self._period_s = origin.period_s or first.options.period
        self._form = ""  # the unit or form of times that are numbers
        chosen, parts = ([], {}) if origin.period_s else time_columns.chosen_time(first)
        if self._period_s and set(first.named(first.options.ignore)) & {*chosen, *parts.values()}:
            chosen, parts = [], {}
        place = first.columns.index
        self._parts = {part: place(column) for part, column in parts.items()}
        self._chosen = list(map(place, chosen))
        self._endings = [] if first.options.time_format else list(map(place, time_columns.endings(first)))
        self._has_dates = bool(chosen) and time_columns.has_dates(chosen[0])
        self._has_excel_dates = bool(chosen) and time_columns.has_excel_dates(chosen[0])
        self._ends_in_numbers = bool(chosen) and chosen[-1].holds_numbers
        is_alone = len(chosen) == 1 and not (parts or self._has_dates or first.options.time_format)
        self._is_elapsed = is_alone and is_elapsed(chosen[0])
        if is_alone and self._ends_in_numbers and is_hhmmss(first, chosen[0]):
            self._form = "hhmmss"
        self.has_time = bool(chosen or parts or self._period_s)
        if self._period_s and (chosen or parts) and self._are_own_times_better(first, self._period_s):
            self._period_s = None

    def read(self, table: Table) -> Floats:
        """Return the times of the next block, with NaN for each that is unreadable."""
        if self._period_s:
            self.is_dated = self._start_s is not None
            first_s = (self._start_s or 0) if self.last_s is None else self.last_s + self._period_s
            times = first_s + np.arange(len(table), dtype=float) * self._period_s
        else:
            with at(time_columns.headers_text(self.columns(table))):
                times = self._own_times(table)
        if not np.isnan(times[-1]):
            self.last_s = float(times[-1])
        return times

    def columns(self, table: Table) -> list[Column]:
        """Return the columns that the time is read from."""
        return [table.columns[index] for index in sorted([*self._parts.values(), *self._chosen])]

    def short_dates(self, table: Table) -> set[stamps.Date]:
        """Return the block's dates that need an order of day and month."""
        dates = [table.columns[self._chosen[0]]] if self._has_dates else []
        return stamps.short_dates(time_columns.joined(dates)) if dates else set()

    def _own_times(self, table: Table) -> Floats:
        chosen = [table.columns[index] for index in self._chosen]
        if self._endings and chosen and not self._ends_in_numbers:
            whole = time_columns.joined([chosen[-1], *(table.columns[index] for index in self._endings)])
            chosen[-1] = replace(chosen[-1], cells=whole)
        if time_format := table.options.time_format:
            times = stamps.parse_with_format(time_columns.joined(chosen), time_format)
            if "%z" not in time_format.lower() and (zone_s := _zone_in_header(chosen[-1])):
                times -= zone_s
                _report_zone(table, zone_s)
            return times if re.search("%[dj]", time_format) else self._past_midnight(table, times % DAY_S)
        if not (self._has_dates or self._parts):
            if self._is_elapsed:
                self.is_dated = False
                return elapsed_seconds(chosen[0])
            if self._ends_in_numbers and not self._form.startswith("hhmm"):
                return self._counted(table, chosen[0])
            times = self._clock(table, chosen[0])
            if np.isnan(times).any() and not self._ends_in_numbers:  # a stopwatch goes on past 24:00
                times = np.where(np.isnan(times), elapsed_seconds(chosen[0]), times)
            return self._past_midnight(table, times)
        if self._has_dates:
            times = self._dates(table, chosen.pop(0), has_clock=bool(chosen or self._parts))
        else:
            times = _days(
                *(table.numbers(table.columns[self._parts[part]]) for part in ("year", "month", "day"))
            )
        for part in PART_S.keys() & self._parts.keys():
            values = table.numbers(table.columns[self._parts[part]])
            times += np.where((values >= 0) & (values < PART_MOST[part] + 1), values * PART_S[part], np.nan)
        return times + self._clock(table, chosen[0]) if chosen else times

    def _dates(self, table: Table, column: Column, has_clock: bool) -> Floats:
        if self._has_excel_dates:
            return (table.numbers(column) - EXCEL_1970) * DAY_S
        if pa.types.is_timestamp(column.cells.type):
            return stamps.timestamp_seconds(column.cells)
        if not has_clock:
            return _parse(table, column.cells.cast(pa.string()), column)
        days = column.cells.cast(pa.string()).dictionary_encode()  # there are few of them
        bare = pc.replace_substring_regex(days.dictionary, time_columns.MIDNIGHT, "")
        seconds = np.append(_parse(table, bare, column), np.nan)
        return seconds[days.indices.fill_null(-1).to_numpy()]

    def _clock(self, table: Table, column: Column) -> Floats:
        """Return the seconds since midnight."""
        if self._ends_in_numbers:
            self._form = self._form or clock_form(table, column)
            return seconds_of_day(table.numbers(column), self._form)
        texts = pc.utf8_trim_whitespace(column.cells.cast(pa.string()))
        seconds = _parse(table, pc.binary_join_element_wise("1970-01-01", texts, " "), column)
        has_digit = pc.match_substring_regex(texts, r"\d").fill_null(False)
        return np.where(has_digit, seconds, np.nan)

    def _past_midnight(self, table: Table, times: Floats) -> Floats:
        """Add the days to times that have no date. A clock that falls by over half a day has reached the next."""
        self.is_dated = self._day_s is not None
        if self.is_dated:
            table.notify("the times have no date, so it is taken from the file's name")
        times += self._day_s or NO_DATE_S
        known = ~np.isnan(times)
        steps = np.diff(times[known], prepend=times[known][:1] if self.last_s is None else self.last_s)
        days = np.maximum(0, np.round(-steps / DAY_S))
        if days.any():
            table.notify("the times have no date, so a new day starts whenever they pass midnight")
        times[known] += np.cumsum(days) * DAY_S
        return times

    def _counted(self, table: Table, column: Column) -> Floats:
        """Return times that are a count: from 1970, from a spreadsheet's first day, or from the log's start."""
        values = table.numbers(column)
        values = np.where(np.abs(values) < 1e20, values, np.nan)  # more is no time, even in nanoseconds
        if np.isnan(values).all():
            return values
        self._form = self._form or _unit_of_count(table, column, values)
        if self._form == "spreadsheet":
            return np.round((values - EXCEL_1970) * DAY_S, 3)
        unit_s = SECONDS_PER_UNIT[self._form]
        seconds = values * unit_s if unit_s >= 1 else values / round(1 / unit_s)
        if np.nanmin(seconds) > YEAR_S:
            return seconds
        self.is_dated = self._start_s is not None
        return seconds + (self._start_s or 0)

    def _are_own_times_better(self, table: Table, period_s: float) -> bool:
        """Return whether each row has a time of its own, which shows gaps too. Refuses a contrary period."""
        try:
            times = self._own_times(table)
        except UserError:  # times that cannot be read are what --period is for
            return False
        known = np.flatnonzero(~np.isnan(times))
        if len(known) and self.is_dated:
            self._start_s = float(times[known[0]])
        ticks = known[1:][np.diff(times[known]) != 0]
        if len(ticks) < 2:
            return False
        step_s = float(np.median(np.diff(times[ticks]) / np.diff(ticks)))
        # A clock coarser than the rows, such as a date, shows only that so many rows cannot fit.
        coarse = len(ticks) + 1 < 0.9 * len(known)
        contrary = period_s > 1.5 * step_s if coarse else abs(step_s - period_s) > 0.1 * period_s
        if contrary:
            found = f"are {duration_text(step_s)} apart" if step_s > 0 else "run backwards"
            raise UserError(
                f"--period is {duration_text(period_s)}, but the log's own times {found}; "
                "leave out --period, or --ignore the time column if it is wrong"
            )
        return len(known) == len(times) and not coarse


def _days(years: Floats, months: Floats, days: Floats) -> Floats:
    """Return the start of each day, or NaN where there is no such day."""
    years = years + np.select([years < 70, years < 100], [2000, 1900], 0)
    possible = (years < 3000) & (months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)
    dates, rows = np.unique(np.where(possible, years * 10_000 + months * 100 + days, 0), return_inverse=True)
    return stamps.parse_with_format(pa.array([f"{date:.0f}" for date in dates]), "%Y%m%d")[rows]


def _parse(table: Table, cells: Cells, column: Column) -> Floats:
    zone_s = _zone_in_header(column)
    return stamps.parse_stamps(cells, table.options.date_order, zone_s, partial(_report_zone, table))


def _zone_in_header(column: Column) -> float | None:
    named = re.search(r"(?i:utc|gmt) ?" + stamps.OFFSET, column.header)
    return stamps.zone_seconds(named) if named else None


def _report_zone(table: Table, ahead_s: float) -> None:
    hours, minutes = divmod(round(abs(ahead_s) / 60), 60)
    sign = "+" if ahead_s > 0 else "-"
    table.notify(f"its times are in the zone {sign}{hours:02}:{minutes:02}, and are shown in UTC")


def _unit_of_count(table: Table, column: Column, values: Floats) -> str:
    typical = np.nanmedian(values)
    named = time_unit(column)
    unit = named or next((u for u in ("ns", "us", "ms") if typical * SECONDS_PER_UNIT[u] > 1e8), "s")
    if EXCEL_DAYS[0] < typical < EXCEL_DAYS[1]:
        if unit == "d":
            return "spreadsheet"
        if not named and np.nanmax(values % 1) > 0:
            raise UserError(
                "it may be seconds or a spreadsheet's days; "
                f"give --unit {column.name}=s or --unit {column.name}=d"
            )
    years = typical * SECONDS_PER_UNIT[unit] / YEAR_S
    if not named and unit in ("us", "ns") and not 30 < years < 100:
        raise UserError(
            "its numbers are too large for a time since 1970; write the times as 2024-12-31 23:59:00"
        )
    if 1 < years < 20 or years > time.time() / YEAR_S + 1:
        table.notify(
            f"'{column.header}' is read as {unit} since 1970, which gives the year {1970 + int(years)}; "
            "if that is wrong, write the times as 2024-12-31 23:59:00"
        )
    elif years <= 1 and not named and np.any(np.diff(values[:2]) >= 100):  # as milliseconds would step
        table.notify(
            f"'{column.header}' is read as seconds; if that is wrong, give --unit {column.name}=ms, min or h"
        )
    return unit
