"""Finding a table's time columns, and choosing those that say when each row was taken."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError
from edge.quantities import slug
from trainer.tables.cells import Cells, as_text, flags, is_text, most_match, plain_number, spread
from trainer.tables.table import Column, Table
from trainer.tables.time.clocks import HOUR_NAMES, is_time_of_day, split_unit
from trainer.tables.time.stamps import COMPACT, MONTH, NUMERIC_DATE, parse_with_format

DATE_NAMES = "date data fecha datum 日期".split()
TIME_NAMES = """
    time timestamp time_stamp datetime date_time date elapsed elapsed_time seconds epoch unix_time unixtime
    time_s t_s ts fecha hora tiempo czas godzina 时间 日期 时刻
""".split()
TIME_WORDS = re.compile(
    r"(^|_)(time|timestamp|date|data|czas|fecha|zeit|elapsed|uptime|epoch)(_|$)|时间|日期"
)
PARTS = {
    "year": "year yyyy yy yr rok ano 年 年份",
    "month": "month mon mo miesiac mes 月 月份",
    "day": "day dd dy dzien dia 日",
    "hour": "hour hh hr godzina hora 时 小时",
    "minute": "minute min mi mn minuta minuto 分 分钟",
    "second": "second sec ss sekunda segundo 秒",
    "ms": "millisecond ms msec 毫秒",
}
PART_BEFORE = {"minute": "hour", "second": "minute", "ms": "second"}
DATE = re.compile(
    rf"([^\W\d]+[.,]? )?({NUMERIC_DATE}|\d+[ -]{MONTH}\.?[ ,-]+\d+|{MONTH}\.? +\d+,? [\d: ]*\d{{4}})"
    r"|20\d{6}[T_ ]\d\d:?\d\d"
)
CLOCK = re.compile(r"\d{1,2}:\d\d")
DATE_OR_CLOCK = re.compile(f"{DATE.pattern}|{CLOCK.pattern}")
MIDNIGHT = r"[ T](0?0:00(:00(\.0+)?)?|12:00(:00)? ?AM)$"  # as a workbook gives a bare date
EXCEL_DATE = re.compile(r"[34]\d{4}|5[0-4]\d{3}")  # 1982 to 2050


def time_columns(table: Table) -> list[Column]:
    """Return every column that holds a date or a time, or a part of one."""
    found = [column for column in table.columns if _is_time(table, column)]
    others = [*date_parts(table).values(), *_with_the_format(table), *(endings(table) if found else [])]
    if any(map(only_dates, found)):
        others += clock_parts(table).values()
    return list(dict.fromkeys(found + others))


def chosen_time(table: Table) -> tuple[list[Column], dict[str, Column]]:
    """Return the columns that say when each row was taken.

    First come a whole time, or a date, or a time of day, or a date and its time of day. Then come any parts that
    add to those, by their names in PARTS.
    """
    if table.options.time_format:
        return _with_the_format(table), {}
    parts = date_parts(table)
    clock = clock_parts(table)
    others = [*parts.values(), *(column for part, column in clock.items() if part != "hour"), *endings(table)]
    chosen = _best_of(table, [column for column in time_columns(table) if column not in others])
    if len(clock) > 1 and chosen[1:] == [clock["hour"]]:
        return chosen[:1], clock
    is_whole = len(chosen) == 2 or (chosen and has_dates(chosen[0]) and not only_dates(chosen[0]))
    if not parts or is_whole:
        return chosen, {}
    return [] if "hour" in parts else [column for column in chosen if not has_dates(column)], parts


def _best_of(table: Table, columns: list[Column]) -> list[Column]:
    if len(columns) < 2:
        return columns
    options = [[column] for column in columns]
    if days := list(filter(only_dates, columns)):
        day = max(days, key=lambda column: (column.name in DATE_NAMES, len(column.cells.unique())))
        clocks = [c for c in columns if not has_dates(c) and is_time_of_day(table, c, day)]
        options = [[day, c] if c in clocks else [c] for c in columns if not (clocks and c in days)]
    named = [option for option in options if option[-1].name in table.options.columns]
    best = max(named or options, key=_merit)
    if not named and (others := [column for column in columns if column not in best]):
        table.notify(
            f"the time is taken from {headers_text(best)}, and not from {headers_text(others)}; "
            "if that is wrong, give --column time=HEADER"
        )
    return best


def endings(table: Table) -> list[Column]:
    """Return the columns that end a time's text: AM or PM, and then a zone."""
    return [
        column
        for pattern in (r"(?i)[ap]\.?m\.?|[上下]午", r"(UTC|GMT)[+-]\d[\d:]*|[+-]\d\d:\d\d")
        for column in table.columns
        if is_text(column.cells) and column.sample and all(re.fullmatch(pattern, c) for c in column.sample)
    ]


def refuse_a_time_for_each_channel(table: Table) -> None:
    """Raise a UserError if each column of readings follows a column of its own times, and those differ."""
    if "time" in table.options.columns:
        return
    stamps = [column for column in time_columns(table) if has_dates(column) and not only_dates(column)]
    places = list(map(table.columns.index, stamps))
    has_one_main_time = sum(column.name in TIME_NAMES for column in stamps) == 1
    if len(stamps) < 2 or has_one_main_time or min(np.diff([*sorted(places), len(table.columns)])) < 2:
        return
    varying = [
        column for column in stamps if 2 * len(column.cells.unique()) > len(table) - column.cells.null_count
    ]
    if len(varying) == len(stamps) and not all(column.cells.equals(stamps[0].cells) for column in stamps):
        raise UserError(
            f"{headers_text(stamps[:2])} give different channels their own times; save each channel in a file of "
            "its own, or choose one time for all with --column time=HEADER"
        )


def date_parts(table: Table) -> dict[str, Column]:
    """Return the columns of the year, month, day, hour and so on, if the table has the first three."""
    parts = _parts(table)
    return parts if {"year", "month", "day"} <= parts.keys() else {}


def clock_parts(table: Table) -> dict[str, Column]:
    """Return the columns of the hour, minute and so on, if the table has the first."""
    parts = {part: column for part, column in _parts(table).items() if part not in ("year", "month", "day")}
    return parts if "hour" in parts else {}


def _parts(table: Table) -> dict[str, Column]:
    found: dict[str, Column] = {}
    for place, column in enumerate(table.columns):
        part = next((part for part, names in PARTS.items() if column.name in names.split()), None)
        if column.name == "mm":  # as in YY MM DD hh mm
            part = "minute" if "hour" in found else "month"
        if not (part and column.sample and column.holds_numbers):
            continue
        if column in table.named(table.options.ignore):
            continue
        # Min may be a minimum, and mm a length.
        if part in PART_BEFORE:
            follows = found.get(PART_BEFORE[part]) is table.columns[place - 1]
            pattern = {"minute": r"[0-5]?\d", "second": r"[0-6]?\d([.,]\d+)?", "ms": r"\d{1,3}"}[part]
            fitting = sum(bool(re.fullmatch(pattern, plain_number(cell))) for cell in column.sample)
            if (
                not follows
                or fitting < 0.9 * len(column.sample)
                or (column.name == "min" and table.find_all("max"))
            ):
                continue
        found.setdefault(part, column)
    return found


def _is_time(table: Table, column: Column) -> bool:
    if pa.types.is_timestamp(column.cells.type):
        return True
    if column.header.startswith("# ") and column is not table.columns[0]:  # a note
        return False
    if not column.holds_numbers and most_match(DATE_OR_CLOCK, column.sample):
        return True
    if not any(re.search(r"\d", cell) for cell in column.sample[:3]):
        return False
    if column.name in TIME_NAMES or (column.name, column.unit) == ("t", "s"):
        return True
    stem, unit = split_unit(column)
    is_named = TIME_WORDS.search(stem) or (unit and stem in ("", "t") and column.name not in HOUR_NAMES)
    if not (is_named and column.holds_numbers):
        return False
    steps = np.diff(table.numbers(column))  # a reaction time is an input, and a time that only rises is not
    return bool(np.any(steps > 0) and np.mean(steps >= 0) > 0.95)


def _with_the_format(table: Table) -> list[Column]:
    """Return the column, or the two or more neighbours, that --time-format reads. A time's name is tried first."""
    time_format = table.options.time_format
    if not time_format:
        return []
    columns = table.columns
    options = [columns[at : at + count] for count in range(1, 7) for at in range(len(columns) - count + 1)]
    options.sort(
        key=lambda option: (option[0].name not in table.options.columns, not _has_time_name(option[0]))
    )
    for option in options[:200]:
        if np.isfinite(parse_with_format(spread(joined(option, rows=200), 50), time_format)).mean() > 0.5:
            return option
    likeliest = options[0][0]
    raise UserError(
        f"no column has times such as --time-format '{time_format}' describes; "
        f"correct it ('{likeliest.header}' has '{''.join(likeliest.sample[:1])[:40]}')"
    )


def _has_time_name(column: Column) -> bool:
    return column.name in TIME_NAMES or bool(TIME_WORDS.search(slug(column.name)))


def joined(columns: list[Column], rows: int | None = None) -> Cells:
    """Return each row's cells with a space between them, for all the rows or the first."""
    texts = (pc.utf8_trim_whitespace(as_text(column.cells[:rows])) for column in columns)
    return pc.binary_join_element_wise(*texts, " ")


def _merit(option: list[Column]) -> tuple[bool, int, bool]:
    """Rank a choice of time columns.

    A time's name counts first, unless it heads only a date or only a clock. Then how much it varies.
    """
    last = option[-1]
    if last.holds_numbers and not has_dates(last):
        whole = last.name not in DATE_NAMES
    else:
        whole = len(option) == 2 or (has_dates(last) and not only_dates(last))
    distinct = len(joined(option, rows=10_000).unique())
    return whole and last.name in TIME_NAMES + DATE_NAMES + HOUR_NAMES, distinct, has_dates(last)


def headers_text(columns: list[Column]) -> str:
    """Return the columns' headers in quotes, for a message."""
    return " and ".join(f"'{column.header}'" for column in columns)


def has_excel_dates(column: Column) -> bool:
    """Return whether the column holds a spreadsheet's count of days, such as 45376, under the name of a date."""
    return column.name in DATE_NAMES and all(map(EXCEL_DATE.fullmatch, column.sample))


def has_dates(column: Column) -> bool:
    """Return whether the column holds dates. 18.00.00 looks like one too, and counts only under the name of a date."""
    sample = column.sample
    if column.holds_numbers:
        return has_excel_dates(column) or all(re.fullmatch(COMPACT, cell) for cell in sample)
    dotted_clocks = all(re.fullmatch(r"[012]?\d\.[0-5]\d\.[0-5]\d", cell) for cell in sample)
    has_a_date = any(DATE.search(cell) for cell in sample)
    return has_a_date and not (dotted_clocks and column.name not in DATE_NAMES)


def only_dates(column: Column) -> bool:
    """Return whether the column holds dates with no time of day."""
    if not has_dates(column):
        return False
    if column.holds_numbers:
        return max(map(len, column.sample), default=0) <= 8
    if any(_has_clock(re.sub(MIDNIGHT, "", cell)) for cell in column.sample):
        return False
    days = pc.replace_substring_regex(as_text(column.cells).unique(), MIDNIGHT, "")
    return not flags(pc.match_substring_regex(days, CLOCK.pattern)).any()


def _has_clock(stamp: str) -> bool:
    date = DATE.search(stamp)
    return bool(
        CLOCK.search(stamp) or (date and (re.search(r"\d", stamp[date.end() :]) or "T" in date[0][8:9]))
    )
