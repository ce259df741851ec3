"""Dates and times that are written as text. One cell shows the format, and a library then reads the column.

The order of day and month is settled for the whole column, and is never guessed.
"""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edge.errors import UserError
from edge.model.card import Floats
from trainer.tables.cells import Cells, flags

DAY_S = 86_400
READABLE_S = (-9.2e9, 9.2e9)  # 1678 to 2261. Loggers write the years 1 and 9999 for 'no time'
MOST_FORMATS = 64  # in one column: weekdays, halves of the day and zones each make another
MOST_UNREADABLE = 10_000  # cells that are tried one by one

NUMERIC_DATE = r"(?P<a>\d{1,4})[-/.年] ?(?P<b>\d{1,2})[-/.月] ?(?P<c>\d{1,4})"
COMPACT = r"(?<!\d)(20\d\d)([01]\d)([0-3]\d)(?:[T_ -]?(\d\d)(\d\d)(\d\d)?)?(?!\d)"
MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*"
CLOCK = r"(?<!\d)(\d{1,2})[%s](\d\d?)(?:[%s](\d\d?)(?:[.,:](\d{1,9})(?!\d))?)?"
HALF_OF_DAY = r"(?i)(?<![a-z])([ap])\.?\s?m(?![a-z])|([上下])午"
OFFSET = r"([+\-−])(\d{1,2})(?::?(\d\d))?(?!\d)"
PLAIN_WORDS = "t z utc gmt r h at 日 分 秒 s".split()

Date = tuple[str, str, str]


class UnclearDates(UserError):
    """Dates that do not show which number is the day."""


class Spelling(NamedTuple):
    """One way to write a time. What strptime cannot read is plain text in the format."""

    format: str
    half_s: float | None = None  # on a 12-hour clock, when its half of the day begins
    late_s: float = 0  # a day, for 24:00
    zone_s: float | None = None  # ahead of UTC


def parse_stamps(
    cells: Cells, order: str | None, zone_s: float | None, on_zone: Callable[[float], None]
) -> Floats:
    """Return each text's seconds since 1970, or NaN. `zone_s` is for those that name no zone of their own."""
    seconds = np.full(len(cells), np.nan)
    unread = np.flatnonzero(cells.is_valid())
    tried: set[Spelling | None] = {None}
    passed = 0
    while passed < min(len(unread), MOST_UNREADABLE) and len(tried) < MOST_FORMATS:
        example = cells[unread[passed]].as_py()
        if not order and (date := re.search(NUMERIC_DATE, example)) and len(date[1]) < 4:
            order = date_order(short_dates(cells))
        spelling = spelling_of(example, order or "ymd")
        if spelling is None or spelling in tried:
            passed += 1
            continue
        tried.add(spelling)
        found = _parse(cells if len(unread) == len(cells) else cells.take(unread), spelling)
        ahead_s = zone_s if spelling.zone_s is None else spelling.zone_s
        if ahead_s:
            found -= ahead_s
            on_zone(ahead_s)
        seconds[unread] = found
        unread = unread[np.isnan(found)]
    return seconds


def parse_with_format(cells: Cells, time_format: str) -> Floats:
    """Return each text's seconds since 1970, or NaN where it does not have this strptime format."""
    import pandas as pd  # it is slow to import, and most logs do not need it

    texts = cells.to_numpy(zero_copy_only=False)
    try:
        times = pd.to_datetime(texts, format=time_format, errors="coerce", utc=True, cache=False)
    except (ValueError, re.error) as error:
        raise UserError(
            f"--time-format: {error}; write it as for strptime, such as '%d/%m/%Y %H:%M'"
        ) from None
    return timestamp_seconds(pa.array(times.tz_convert(None).to_numpy()))


def timestamp_seconds(times: Cells) -> Floats:
    """Return pyarrow's timestamps as seconds since 1970, with NaN for an empty or impossible one."""
    ticks = times.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    seconds = ticks.to_numpy(zero_copy_only=False) / 1e6
    return np.where((seconds > READABLE_S[0]) & (seconds < READABLE_S[1]), seconds, np.nan)


def iso_texts(seconds: Floats) -> list[str]:
    """Return seconds since 1970 as ISO 8601 times, to the millisecond."""
    return np.datetime_as_string(np.round(seconds * 1000).astype("datetime64[ms]")).tolist()


def _parse(cells: Cells, spelling: Spelling) -> Floats:
    seconds = _parse_quickly(cells, spelling.format)
    if seconds is None:
        seconds = parse_with_format(cells, spelling.format)
    seconds += spelling.late_s
    if spelling.half_s is None:
        return seconds
    return seconds - np.where(seconds % DAY_S >= DAY_S / 2, DAY_S / 2, 0) + spelling.half_s


def _parse_quickly(cells: Cells, time_format: str) -> Floats | None:
    """Return what `parse_with_format` would, by pyarrow, which is ten times as fast. Or None, where it cannot."""
    if iso := re.fullmatch(r"%Y-%m-%d[ T]%H:%M(?::%S(?:\.%f)?)?([^%]*)", time_format):
        ending = iso[1]  # a zone, which the caller applies
        has_ending = pc.ends_with(cells, ending)
        bare = (
            pc.utf8_slice_codeunits(pc.if_else(has_ending, cells, None), 0, -len(ending)) if ending else cells
        )
        with suppress(pa.ArrowInvalid):  # it reads all the cells or none
            return timestamp_seconds(bare.cast(pa.timestamp("us")))
    if re.search("%[^YmdHMS]", time_format):
        return None
    times = pc.strptime(cells, time_format, "s", error_is_null=True)
    seconds = timestamp_seconds(times)
    may_have_run_over = flags(pc.less_equal(pc.day(times), 3))  # it takes 31 February for 3 March
    if may_have_run_over.any():
        seconds[may_have_run_over] = parse_with_format(cells.filter(may_have_run_over), time_format)
    return seconds


class _Example:
    """A cell, whose numbers are turned one by one into the directives of its format."""

    def __init__(self, cell: str) -> None:
        self.format = list(cell)
        self.rest = cell  # with spaces in place of all that is understood

    def take(self, pattern: str, start: int = 0) -> re.Match[str] | None:
        """Find a part that is not yet understood, and mark it as understood."""
        found = re.compile(pattern).search(self.rest, start)
        if found:
            self.rest = self.rest[: found.start()] + " " * len(found[0]) + self.rest[found.end() :]
        return found

    def replace(self, found: re.Match[str], directives: str) -> None:
        """Put the directives, given by their letters, in place of the groups that matched."""
        for group, letter in enumerate(directives, 1):
            if found[group]:
                start, end = found.span(group)
                self.format[start:end] = [f"%{letter}"] + [""] * (end - start - 1)


def spelling_of(cell: str, order: str) -> Spelling | None:
    """Return the spelling of a date with or without a time, or None. Raises UserError for an unknown zone."""
    if len(cell) > 100 or "%" in cell:
        return None
    example = _Example(cell)
    if date := example.take(NUMERIC_DATE):
        letters = "ymd" if len(date[1]) == 4 else order
        example.replace(date, letters.replace("y", "Y" if len(date[letters.index("y") + 1]) == 4 else "y"))
    elif date := example.take(COMPACT):
        example.replace(date, "YmdHMS")
    clock = example.take(CLOCK % (":：时h", ":：分m"))
    if date and not clock:  # 18.05.00, which alone would be a date
        clock = example.take(CLOCK % (".-", ".-"))
    is_late = bool(clock and re.fullmatch(r"24\D00(\D0+)*", clock[0]))
    if clock and not is_late:
        example.replace(clock, "HMSf")
    last = clock or date
    end = last.end() if last else 0
    offset = example.take(OFFSET, end) if last else None
    half = example.take(HALF_OF_DAY)
    if not (date or _take_named_date(example, order)) or re.search(r"\d", example.rest):
        return None
    words = re.findall(r"[^\W\d_]+", example.rest[end:])
    if clock and not offset and (unknown := [word for word in words if word.lower() not in PLAIN_WORDS]):
        raise UserError(
            f"the zone '{unknown[0]}' in '{cell}' is not known, and such names can mean several zones; write it as "
            f"an offset such as +08:00, or take the times as they stand with --time-format '{''.join(example.format)}'"
        )
    zone_s = zone_seconds(offset) if offset else None
    if zone_s is None and {"z", "utc", "gmt"} & set(map(str.lower, words)):
        zone_s = 0
    half_s = None
    if half:
        is_afternoon = (half[1] or half[2]) in "pP下"
        half_s = DAY_S / 2 if is_afternoon else 0
    return Spelling("".join(example.format), half_s, DAY_S if is_late else 0, zone_s)


def _take_named_date(example: _Example, order: str) -> bool:
    """Understand a date such as 25 Mar 2024, and return whether there is one."""
    month = example.take(rf"(?<![A-Za-z])({MONTH})")
    year = example.take(r"(?<!\d)(\d{4})(?!\d)")
    first = example.take(r"(?<!\d)(\d\d?)(?!\d)(?:st|nd|rd|th)?")
    second = None if year else example.take(r"(?<!\d)(\d\d)(?!\d)")
    last = year or second
    if not (month and first and last):
        return False
    example.replace(month, "b" if len(month[0]) == 3 else "B")
    example.replace(first, "d")
    example.replace(last, "Y" if year else "y")
    return True


def zone_seconds(offset: re.Match[str]) -> float:
    """Return how far a zone that `OFFSET` matched is ahead of UTC."""
    seconds = 3600 * int(offset[2]) + 60 * int(offset[3] or 0)
    return seconds if offset[1] == "+" else -seconds


def short_dates(cells: Cells) -> set[Date]:
    """Return the three numbers of each date that does not start with its year, and that some order can read."""
    starts = pc.utf8_slice_codeunits(cells, 0, 24)
    starts = pc.replace_substring_regex(starts, r"[ T]\d\d?:.*", "").unique().drop_null()
    found = (re.search(NUMERIC_DATE, text) for text in starts.to_pylist())
    dates = {(date[1], date[2], date[3]) for date in found if date and len(date[1]) < 4}
    return {date for date in dates if fitting_orders([date])}


def fitting_orders(dates: Collection[Date]) -> list[str]:
    """Return the orders in which every date has a possible day and month."""
    return [
        order
        for order in ("dmy", "mdy", "ymd")
        if all(1 <= month <= 12 and 1 <= day <= 31 for _, month, day in _read(dates, order))
    ]


def date_order(dates: Collection[Date]) -> str:
    """Return the order of these dates. Raises UnclearDates if none fits, or if two give different days."""
    fitting = fitting_orders(dates)
    if len({tuple(_read(dates, order)) for order in fitting}) != 1:
        raise UnclearDates(
            f"its dates, such as {'/'.join(min(dates))}, do not show which is the day and which the month; "
            "give --date-order dmy, mdy or ymd"
        )
    return fitting[0]


def _read(dates: Collection[Date], order: str) -> list[tuple[int, ...]]:
    return [tuple(int(date[order.index(letter)]) for letter in "ymd") for date in dates]
