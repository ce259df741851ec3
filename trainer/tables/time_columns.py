"""Finding a table's time columns, and choosing those that say when each row was taken."""

import re
from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from trainer.tables.cells import tidy
from trainer.tables.clocks import HOUR_NAMES, is_time_of_day
from trainer.tables.table import Column, Table

DATE_NAMES = "date data fecha 日期".split()
TIME_NAMES = """
    time timestamp time_stamp datetime date_time date elapsed elapsed_time seconds epoch unix_time
    time_s t_s ts fecha hora tiempo czas godzina 时间 日期 时刻
""".split()
TIME_WORDS = re.compile(r"(^|_)(time|timestamp|date|data|czas|fecha)(_|$)|时间|日期")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
NUMERIC_DATE = r"(\d{1,4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{1,4})日?"
DATE = re.compile(
    rf"([a-z]+,? )?({NUMERIC_DATE}|\d+[ -]{MONTH}[ -,]+\d+|{MONTH} \d+,? \d{{4}})", re.IGNORECASE
)
COMPACT = re.compile(r"(20\d\d)([01]\d)([0-3]\d)(?:(\d\d)(\d\d)(\d\d)?)?")
CLOCK = re.compile(r"\d{1,2}:\d\d")
MIDNIGHT = re.compile(r"[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)$")  # as a workbook gives a bare date
EXCEL_DATE = re.compile(r"[34]\d{4}|5[0-4]\d{3}")  # 1982 to 2050
EXCEL_START = date(1899, 12, 30)


def time_columns(table: Table) -> list[Column]:
    """Return every column that holds a date or a time. One of hours counts only beside a column of bare dates."""
    found = [column for column in table.columns if _is_time(table, column)]
    hours = [column for column in table.columns if column.name in HOUR_NAMES and column not in found]
    return found + hours if hours and any(_only_dates(_with_separators(c)) for c in found) else found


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


def chosen_time(table: Table) -> list[Column]:
    """Return the columns that say when each row was taken: one, or a date and then its time of day, or none."""
    columns = list(map(_with_separators, time_columns(table)))
    if len(columns) < 2:
        return columns
    options = [[column] for column in columns]
    if days := list(filter(_only_dates, columns)):
        day = max(days, key=lambda column: (column.name in DATE_NAMES, len(set(column.cells))))
        clocks = [c for c in columns if not has_dates(c) and is_time_of_day(table, c, day)]
        options = [[day, c] if c in clocks else [c] for c in columns if not (clocks and c in days)]
    best = max(options, key=_merit)
    if others := [column for column in columns if column not in best]:
        table.notify(
            f"the time is taken from {_headers(best)}, and not from {_headers(others)}; "
            "if that is wrong, delete the column that misleads"
        )
    return best


def _merit(option: list[Column]) -> tuple[bool, int, bool]:
    """Rank a choice of time columns.

    A time's name counts first, unless it heads only a date or only a clock. Then how much it varies.
    """
    last = option[-1]
    if last.holds_numbers():
        whole = last.name not in DATE_NAMES
    else:
        whole = len(option) == 2 or (has_dates(last) and not _only_dates(last))
    distinct = len(set(zip(*(column.cells for column in option), strict=True)))
    return whole and last.name in TIME_NAMES + DATE_NAMES + HOUR_NAMES, distinct, has_dates(last)


def _headers(columns: list[Column]) -> str:
    return " and ".join(f"'{column.header}'" for column in columns)


def _with_separators(column: Column) -> Column:
    """Rewrite dates that look like numbers, such as 20240325180500, or a spreadsheet's 45376 under Date."""
    if column.name in DATE_NAMES and all(map(EXCEL_DATE.fullmatch, column.sample())):
        days = map(EXCEL_DATE.fullmatch, map(tidy, column.cells))
        return replace(column, cells=[str(EXCEL_START + timedelta(int(m[0]))) if m else "" for m in days])
    if not all(map(COMPACT.fullmatch, column.sample())):
        return column
    found = map(COMPACT.fullmatch, map(tidy, column.cells))
    return replace(
        column,
        cells=[
            f"{m[1]}-{m[2]}-{m[3]} {m[4] or '00'}:{m[5] or '00'}:{m[6] or '00'}" if m else "" for m in found
        ],
    )


def has_dates(column: Column) -> bool:
    """Return whether the column holds dates. 18.00.00 looks like one too, and counts only under the name of a date."""
    sample = column.sample()
    dotted_clocks = all(re.fullmatch(r"[012]?\d\.[0-5]\d\.[0-5]\d", cell) for cell in sample)
    return any(map(DATE.match, sample)) and not (dotted_clocks and column.name not in DATE_NAMES)


def _only_dates(column: Column) -> bool:
    stamps = (MIDNIGHT.sub("", tidy(cell)) for cell in set(column.cells))
    return has_dates(column) and not any(
        re.search(r"\d", stamp[found.end() :]) for stamp in stamps if (found := DATE.match(stamp))
    )
