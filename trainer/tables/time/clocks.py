"""Times that are written as plain numbers: their unit, and times of day such as 100545 or 10.05."""

import re

import numpy as np
import pyarrow.compute as pc

from edge.errors import UserError
from edge.model.card import Floats
from edge.quantities import slug
from trainer.tables.cells import NUMBER, as_text, tidy
from trainer.tables.files.headers import split_header
from trainer.tables.table import Column, Table
from trainer.tables.time.stamps import DAY_S

SECONDS_PER_UNIT = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600, "d": DAY_S}
UNIT_WORDS = {
    "ns": "ns nsec nanos nanosecond nanoseconds 纳秒",
    "us": "us μs usec micros microsecond microseconds 微秒",
    "ms": "ms msec msecs millis millisec millisecond milliseconds 毫秒",
    "s": "s sec secs second seconds sek sekundy segundos 秒",
    "min": "min mins minute minutes minuty minutos 分 分钟",
    "h": "h hr hrs hour hours godz godziny horas 小时",
    "d": "d day days dni dias 天",
}
UNIT_OF_WORD = {word: unit for unit, words in UNIT_WORDS.items() for word in words.split()}
# What may stand in a time's brackets and leave its unit open.
NO_UNIT = re.compile(r"(utc|gmt|unix|posix|epoch|local|rel|abs|h+_?m+|hh|yy|dd|ts$).*|")
HOUR_NAMES = "hour hh hr hora godzina 时 小时".split()
COUNT_NAMES = "elapsed elapsed_time seconds time_s t_s".split()


def split_unit(column: Column) -> tuple[str, str]:
    """Return a column's name without a unit of time, and that unit or '': time_ms, TimeMs and Time (ms) all give ms."""
    if column.name in HOUR_NAMES:  # the name of a time of day, in any form
        return column.name, UNIT_OF_WORD.get(slug(column.unit), "")
    title = split_header(column.header)[0]
    words = slug(re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=time)(?=ms|sec|us$))|(?<=时间)", "_", title)).split("_")
    written = [*slug(column.unit).split("_"), *reversed(words)]
    unit = next((UNIT_OF_WORD[word] for word in written if word in UNIT_OF_WORD), "")
    return "_".join(word for word in words if word not in UNIT_OF_WORD), unit


def time_unit(column: Column) -> str:
    """Return the unit that a column of numbers names for its times, or ''. Raises UserError for an unknown one."""
    words = slug(column.unit).split("_")
    is_known = words[0] in UNIT_OF_WORD or NO_UNIT.fullmatch(slug(column.unit))
    if not is_known or re.search(r"since_(?!1970)\d|_\d+m?s$", slug(column.unit) or column.name):
        raise UserError(
            f"it counts time in '{column.unit or column.name}', which is not known; "
            f"give --unit {column.name}=UNIT, with one of {', '.join(SECONDS_PER_UNIT)}, or give --period"
        )
    return split_unit(column)[1]


def is_time_of_day(table: Table, column: Column, day: Column) -> bool:
    """Return whether the column starts again with each date, unlike a count of seconds that runs on."""
    if not column.holds_numbers:
        return True
    if column.name in COUNT_NAMES:
        return False
    values = table.numbers(column)
    unit = split_unit(column)[1]
    if not unit:
        return not np.any(values > 240_000)
    runs_on = len(day.cells.unique()) > 1 and np.all(np.diff(values) > 0)
    return not (runs_on or np.any(values * SECONDS_PER_UNIT[unit] > DAY_S))


def clock_form(table: Table, column: Column) -> str:
    """Return the unit or the form of a column of numbers that give the time of day. Raises UserError if unclear."""
    if unit := time_unit(column):
        return unit
    texts = set(filter(NUMBER.match, map(tidy, as_text(column.cells).unique().to_pylist())))
    form = _form(column.name, texts, table.numbers(column))
    if not form:
        raise UserError(
            f"'{column.header}' has numbers such as '{max(texts, default='')}', which do not show the time of day; "
            f"write them as 23:59:00, or give --unit {column.name}=h, min, s or d if they count those"
        )
    table.notify(f"'{column.header}' is read as the time of day, in {form}")
    return form


def is_hhmmss(table: Table, column: Column) -> bool:
    """Return whether numbers with no date are times of day: by their header, or as they skip from 59 to 00."""
    if split_unit(column)[1] or not all(
        re.fullmatch(r"[012]?\d([0-5]\d){2}", cell) for cell in column.sample
    ):
        return False
    values = table.numbers(column)
    as_count, as_clock = (
        len(np.unique(np.diff(each))) for each in (values, seconds_of_day(values, "hhmmss"))
    )
    return "hhmmss" in slug(column.header) or as_clock < as_count


def is_elapsed(column: Column) -> bool:
    """Return whether a column holds lengths of time, such as 25:00:00, 1 day 0:00:00 or 90 s, and no time of day."""
    lengths = r"(2[5-9]|[3-9]\d|\d{3,}):\d\d.*|\d+ days?\b.*|[\d.]+ ?(ms|s|min|h)"
    has_lengths = any(re.fullmatch(lengths, cell) for cell in column.sample)
    return not column.holds_numbers and (has_lengths or _starts_with_minutes(column))


def elapsed_seconds(column: Column) -> Floats:
    """Return the seconds in each length of time, or NaN."""
    import pandas as pd  # it is slow to import, and most logs do not need it

    whole = r"0:\1" if _starts_with_minutes(column) else r"\1:00"
    texts = pc.replace_substring_regex(as_text(column.cells), r"^(\d+:[\d.]+)$", whole)
    is_length = pc.match_substring_regex(texts, r"^\d.*(:[0-5]\d.*|[a-z])$")
    lengths = pc.if_else(is_length, texts, None)  # a bare number would be nanoseconds
    found = pd.to_timedelta(lengths.to_numpy(zero_copy_only=False), errors="coerce")
    return found.total_seconds().to_numpy(copy=True)


def _starts_with_minutes(column: Column) -> bool:
    return bool(re.search(r"(?<![hH:])(mm|min):s", column.header, re.IGNORECASE))


def seconds_of_day(values: Floats, form: str) -> Floats:
    """Return the seconds since midnight, for numbers in a form that `clock_form` gave."""
    if form in SECONDS_PER_UNIT:
        return values * SECONDS_PER_UNIT[form]
    if form == "fractions of a day":
        return np.round(values * DAY_S)
    hhmmss = np.round(values * {"hhmmss": 1, "hhmm": 100, "hh.mm": 10_000, "hours": 10_000}[form])
    return hhmmss // 10_000 * 3600 + hhmmss // 100 % 100 * 60 + hhmmss % 100


def _form(name: str, texts: set[str], values: Floats) -> str | None:
    """Return the one form that every cell fits."""

    def all_fit(pattern: str, width: int = 0) -> bool:
        return all(re.fullmatch(pattern, text.zfill(width)) for text in texts)

    hour = r"([01]\d|2[0-4])"
    longest = max(map(len, texts), default=0)
    # Five digits may be seconds since midnight, unless there are too many for that.
    if all_fit(hour + r"([0-5]\d){2}", 6) and (longest == 6 or np.any(values > DAY_S)):
        return "hhmmss"
    if all_fit(hour + r"[0-5]\d", 4) and longest == 4:
        return "hhmm"
    if all_fit(hour + r"[.,][0-5]\d", 5):
        # Decimal hours would pass .59 on the way to the next hour, unless they go by halves.
        hours = {text[:-3] for text in texts}
        minutes = {text[-2:] for text in texts}
        if minutes == {"00"} or (len(hours) > 1 and minutes - {"00", "25", "50"}):
            return "hh.mm"
    if name in HOUR_NAMES and all_fit(hour, 2):
        return "hours"
    if longest > 5 and not np.any((values < 0) | (values > 1)):
        return "fractions of a day"
    return None
