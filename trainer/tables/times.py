"""Reading a table's times as seconds. Day and month are never guessed."""

import re
import time
import warnings

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats
from trainer.tables.cells import tidy
from trainer.tables.clocks import DAY_S, SECONDS_PER_UNIT, seconds_of_day
from trainer.tables.table import Column, Table
from trainer.tables.time_columns import MIDNIGHT, MONTH, NUMERIC_DATE, chosen_time, has_dates

EXCEL_DAYS = (20_000, 80_000)  # 1954 to 2119
EXCEL_1970 = 25_569
YEAR_S = 365.25 * DAY_S
READABLE_YEARS = (1678, 2261)  # that pandas can count in nanoseconds; it takes a cell of -200 for a year
END_OF_DAY = (" 24:00", " 24:00:00", "T24:00", "T24:00:00")


def read_times(table: Table, before: float | None = None) -> Floats | None:
    """Return each row's time in seconds, with NaN where it is unreadable, or None if there is no time column.

    `before` is the time of the row above, for a piece of a longer file.
    """
    match chosen_time(table):
        case [day, clock]:
            days = [MIDNIGHT.sub("", stamp) for stamp in _year_first(table, day)]
            if clock.holds_numbers():
                return _parse(days) + seconds_of_day(table, clock)
            return _joined(days, clock)
        case [column] if column.holds_numbers():
            return _from_numbers(table, column)
        case [column] if has_dates(column):
            return _parse(_year_first(table, column))
        case [clock]:
            return _past_midnight(table, _joined(["2000-01-01"] * len(clock.cells), clock), before)
    return None


def _joined(days: list[str], clock: Column) -> Floats:
    both = zip(days, map(tidy, clock.cells), strict=True)
    return _parse([f"{day} {clock}" if day and clock else "" for day, clock in both])


def _past_midnight(table: Table, times: Floats, before: float | None) -> Floats:
    """Add the days to times that have no date. A clock that falls by more than half a day has reached the next."""
    known = ~np.isnan(times)
    steps = np.diff(times[known], prepend=times[known][:1] if before is None else before)
    days = np.maximum(0, np.round(-steps / DAY_S))
    if days.any():
        table.notify("the times have no date, so a new day starts whenever they pass midnight")
    times[known] += np.cumsum(days) * DAY_S
    return times


def _from_numbers(table: Table, column: Column) -> Floats:
    values = table.numbers(column)
    typical = np.nanmedian(values)
    unit = column.unit or ("ms" if typical > 1e11 else "s")
    if EXCEL_DAYS[0] < typical < EXCEL_DAYS[1]:
        if unit == "d":
            return np.round((values - EXCEL_1970) * DAY_S, 3)
        if not column.unit and np.nanmax(values % 1) > 0:
            raise UserError(
                f"'{column.header}' may be seconds or a spreadsheet's days; "
                f"give --unit {column.name}=s or --unit {column.name}=d"
            )
    seconds = values * SECONDS_PER_UNIT.get(unit, 1)
    # Less than a year is a count from the start of the log.
    years = np.nanmedian(seconds) / YEAR_S
    if 1 < years < 20 or years > time.time() / YEAR_S + 1:
        table.notify(
            f"'{column.header}' is read as {unit if unit in SECONDS_PER_UNIT else 's'} since 1970, which gives "
            f"the year {1970 + int(years)}; if that is wrong, write the times as 2024-12-31 23:59:00"
        )
    return seconds


def _year_first(table: Table, column: Column) -> list[str]:
    """Return the column's cells, with each date of plain numbers rewritten as 2024-12-31."""
    # Drop a weekday, or the Polish 'r.' after the year.
    stamps = [re.sub(r"^[^\W\d]+[.,]? (?=\d+[-/.])| r\.", "", tidy(cell)) for cell in column.cells]
    pattern = re.compile(NUMERIC_DATE)
    unsettled = {found.groups() for found in map(pattern.match, stamps) if found and len(found[1]) < 4}
    order = table.options.date_order or _date_order(unsettled, column)

    def rewrite(found: re.Match[str]) -> str:
        parts = dict(zip("ymd" if len(found[1]) == 4 else order, found.groups(), strict=True))
        century = "20" if parts["y"] < "70" else "19"
        year = (century + parts["y"])[-4:]
        return f"{year}-{parts['m']:0>2}-{parts['d']:0>2}"

    return [pattern.sub(rewrite, stamp, count=1) if pattern.match(stamp) else stamp for stamp in stamps]


def _date_order(dates: set[tuple[str, ...]], column: Column) -> str:
    def read(order: str) -> list[tuple[int, int, int]]:
        return [(int(d[order.index("y")]), int(d[order.index("m")]), int(d[order.index("d")])) for d in dates]

    fitting = [o for o in ("dmy", "mdy", "ymd") if all(1 <= m <= 12 and 1 <= d <= 31 for _, m, d in read(o))]
    if len({tuple(read(order)) for order in fitting}) != 1:
        raise UserError(
            f"'{column.header}' has dates such as {'/'.join(min(dates))}, which do not show which is the day "
            "and which the month; give --date-order dmy, mdy or ymd"
        )
    return fitting[0]


def _parse(stamps: list[str]) -> Floats:
    import pandas as pd  # it is slow to import, and many tables have no times

    late = np.array([stamp.endswith(END_OF_DAY) for stamp in stamps])
    texts = pd.Series(stamps, dtype=object)
    texts[late] = [stamp.replace("24:00", "00:00") for stamp in texts[late]]
    seconds = np.full(len(stamps), np.nan)
    for form in ("ISO8601", "mixed"):
        with warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
        in_range = times.where(times.dt.year.between(*READABLE_YEARS))
        seconds[texts.index] = (in_range - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        texts = texts[times.isna()].map(_plain_clock)
    return seconds + late * DAY_S


def _plain_clock(stamp: str) -> str:
    stamp = (
        re.sub(r"(\d+)[.时](\d\d)[.分](\d\d)秒?$", r" \1:\2:\3", stamp).replace("时", ":").removesuffix("分")
    )
    stamp = re.sub(r"(上午|下午) *(.*)", lambda m: f" {m[2]} {'AM' if m[1] == '上午' else 'PM'}", stamp)
    return (
        re.sub(r"([ap])\. ?m\.", r"\1m", stamp) if re.search(r"\d{4}|" + MONTH, stamp, re.IGNORECASE) else ""
    )
