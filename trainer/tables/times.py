"""Finding a table's time columns, and reading them as seconds. Day and month are never guessed."""

import re
import warnings
from dataclasses import replace

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats
from trainer.tables.cells import tidy
from trainer.tables.table import Column, Table

TIME_NAMES = """
    time timestamp time_stamp datetime date_time date elapsed elapsed_time seconds epoch unix_time
    time_s t_s ts fecha hora tiempo czas godzina 时间 日期 时刻
""".split()
TIME_WORDS = re.compile(r"(^|_)(time|timestamp|date|data|czas|fecha)(_|$)|时间|日期")
SECONDS_PER_UNIT = {"ms": 0.001, "min": 60, "h": 3600, "d": 86_400}
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
NUMERIC_DATE = r"(\d{1,4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,4})日?"
DATE = re.compile(
    rf"([a-z]+,? )?({NUMERIC_DATE}|\d+[ -]{MONTH}[ -,]+\d+|{MONTH} \d+,? \d{{4}})", re.IGNORECASE
)
COMPACT = re.compile(r"(20\d\d)([01]\d)([0-3]\d)(?:(\d\d)(\d\d)(\d\d)?)?")
CLOCK = re.compile(r"\d{1,2}:\d\d")
EXCEL_DAYS = (20_000, 80_000)  # 1954 to 2119


def time_columns(table: Table) -> list[Column]:
    return [column for column in table.columns if _is_time(table, column)]


def _is_time(table: Table, column: Column) -> bool:
    sample = column.sample()
    if 2 * sum(bool(DATE.match(cell) or CLOCK.match(cell)) for cell in sample) > len(sample):
        return not column.holds_numbers()  # 1.234.567
    if not sample or not re.search(r"\d", sample[0]):
        return False
    if column.name in TIME_NAMES or (column.name, column.unit) == ("t", "s"):
        return True
    if not (TIME_WORDS.search(column.name) and column.holds_numbers()):
        return False
    steps = np.diff(table.numbers(column))  # a reaction time is an input, and a time that only rises is not
    return bool(np.mean(steps >= 0) > 0.95 and np.any(steps > 0))


def read_times(table: Table) -> Floats | None:
    """Seconds for each row, NaN where a cell is unreadable, or None if the table has no time column."""
    columns = list(map(_with_separators, time_columns(table)))
    texts = [column for column in columns if not column.holds_numbers()]
    if not texts:
        return _from_numbers(table, columns[0]) if columns else None
    dates = [column for column in texts if _has_dates(column)]
    clocks = [column for column in texts if not _has_dates(column)]
    stamps = _year_first(table, dates[0]) if dates else ["2000-01-01"] * len(table.row_numbers)
    if clocks:
        days = (stamp.removesuffix(" 00:00:00") for stamp in stamps)  # as a workbook gives a bare date
        both = zip(days, map(tidy, clocks[0].cells), strict=True)
        stamps = [day if ":" in day else f"{day} {clock}" if day and clock else "" for day, clock in both]
    return _parse(stamps)


def _with_separators(column: Column) -> Column:
    """20240325180500 is a date, though it looks like a number."""
    if not all(map(COMPACT.fullmatch, column.sample())):
        return column
    found = map(COMPACT.fullmatch, map(tidy, column.cells))
    return replace(
        column,
        cells=[
            f"{m[1]}-{m[2]}-{m[3]} {m[4] or '00'}:{m[5] or '00'}:{m[6] or '00'}" if m else "" for m in found
        ],
    )


def _has_dates(column: Column) -> bool:
    """18.00.00 looks like a date too, so a column named as a time of day needs a four-digit year."""
    sample = column.sample()
    dotted_clocks = all(re.fullmatch(r"[012]?\d\.[0-5]\d\.[0-5]\d", cell) for cell in sample)
    return any(map(DATE.match, sample)) and not (
        dotted_clocks and column.name not in ("date", "data", "fecha")
    )


def _from_numbers(table: Table, column: Column) -> Floats:
    values = table.numbers(column)
    typical = np.nanmedian(values)
    if column.unit:
        return values * SECONDS_PER_UNIT.get(column.unit, 1)
    if typical > 1e11:
        return values / 1000
    if EXCEL_DAYS[0] < typical < EXCEL_DAYS[1] and np.nanmax(values % 1) > 0:
        raise UserError(
            f"'{column.header}' may be seconds or a spreadsheet's days; "
            f"give --unit {column.name}=s or --unit {column.name}=d"
        )
    return values


def _year_first(table: Table, column: Column) -> list[str]:
    stamps = [
        re.sub(r"^[^\W\d]+[.,]? (?=\d+[-/.])| r\.", "", tidy(cell)) for cell in column.cells
    ]  # a weekday, or 'r.'
    pattern = re.compile(NUMERIC_DATE)
    unsettled = {found.groups() for found in map(pattern.match, stamps) if found and len(found[1]) < 4}
    order = table.options.date_order or _date_order(unsettled, column)

    def rewrite(found: re.Match[str]) -> str:
        parts = dict(zip("ymd" if len(found[1]) == 4 else order, found.groups(), strict=True))
        return (
            f"{(('20' if parts['y'] < '70' else '19') + parts['y'])[-4:]}-{parts['m']:0>2}-{parts['d']:0>2}"
        )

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
    import pandas as pd

    texts = pd.Series(stamps, dtype=object)
    seconds = np.full(len(stamps), np.nan)
    for form in ("ISO8601", "mixed"):
        with warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
        seconds[texts.index] = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
        texts = texts[times.isna()].map(_plain_clock)
    return seconds


def _plain_clock(stamp: str) -> str:
    stamp = (
        re.sub(r"(\d+)[.时](\d\d)[.分](\d\d)秒?$", r" \1:\2:\3", stamp).replace("时", ":").removesuffix("分")
    )
    stamp = re.sub(r"(上午|下午) *(.*)", lambda m: f" {m[2]} {'AM' if m[1] == '上午' else 'PM'}", stamp)
    return (
        re.sub(r"([ap])\. ?m\.", r"\1m", stamp) if re.search(r"\d{4}|" + MONTH, stamp, re.IGNORECASE) else ""
    )
