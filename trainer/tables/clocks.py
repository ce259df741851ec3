"""Times of day that are written as plain numbers, such as 100545 or 10.05, beside a date."""

import re

import numpy as np

from edge.errors import UserError
from edge.model.card import Floats
from trainer.tables.cells import readings, tidy
from trainer.tables.table import Column, Table

DAY_S = 86_400
SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "min": 60, "h": 3600, "d": DAY_S}
HOUR_NAMES = "hour hora godzina 小时".split()
COUNT_NAMES = "elapsed elapsed_time seconds time_s t_s".split()


def is_time_of_day(table: Table, column: Column, day: Column) -> bool:
    """Return whether the column starts again with each date, unlike a count of seconds that runs on."""
    if not column.holds_numbers():
        return True
    if column.name in COUNT_NAMES:
        return False
    values = table.numbers(column)
    if column.unit not in SECONDS_PER_UNIT:
        return not np.any(values > 240_000)
    runs_on = len(set(day.cells)) > 1 and np.all(np.diff(values) > 0)
    return not (runs_on or np.any(values * SECONDS_PER_UNIT[column.unit] > DAY_S))


def seconds_of_day(table: Table, column: Column) -> Floats:
    """Read a column of numbers as seconds since midnight. Raises UserError if their form is not clear."""
    values = table.numbers(column)
    if column.unit in SECONDS_PER_UNIT:
        return values * SECONDS_PER_UNIT[column.unit]
    texts = {text for text in map(tidy, set(column.cells)) if readings(text)}
    found = _reading(column.name, texts, values)
    if not found:
        raise UserError(
            f"'{column.header}' has numbers such as '{max(texts, default='')}', which do not show the time of day; "
            f"write them as 23:59:00, or give --unit {column.name}=h, min, s or d if they count those"
        )
    form, seconds = found
    table.notify(f"'{column.header}' is read as the time of day, in {form}")
    return seconds


def _reading(name: str, texts: set[str], values: Floats) -> tuple[str, Floats] | None:
    """Return the one form that every cell fits, and the seconds since midnight."""

    def all_fit(pattern: str, width: int = 0) -> bool:
        return all(re.fullmatch(pattern, text.zfill(width)) for text in texts)

    hour = r"([01]\d|2[0-4])"
    longest = max(map(len, texts), default=0)
    # Five digits may be seconds since midnight, unless there are too many for that.
    if all_fit(hour + r"([0-5]\d){2}", 6) and (longest == 6 or np.any(values > DAY_S)):
        return "hhmmss", _seconds(values)
    if all_fit(hour + r"[0-5]\d", 4) and longest == 4:
        return "hhmm", _seconds(values * 100)
    if all_fit(hour + r"[.,][0-5]\d", 5):
        # Decimal hours would pass .59 on the way to the next hour, unless they go by halves.
        hours = {text[:-3] for text in texts}
        minutes = {text[-2:] for text in texts}
        if minutes == {"00"} or (len(hours) > 1 and minutes - {"00", "25", "50"}):
            return "hh.mm", _seconds(np.round(values * 100) * 100)
    if name in HOUR_NAMES and all_fit(hour, 2):
        return "hours", values * 3600
    if longest > 5 and not np.any((values < 0) | (values > 1)):
        return "fractions of a day", np.round(values * DAY_S)
    return None


def _seconds(hhmmss: Floats) -> Floats:
    return hhmmss // 10_000 * 3600 + hhmmss // 100 % 100 * 60 + hhmmss % 100
