"""The mine's time zone, and when its shifts start."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from itertools import pairwise

from edge.errors import UserError, closest
from edge.journal.records import Span

START = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")
ZONE_NAME = re.compile(r"[A-Za-z][\w+-]{0,30}(/[A-Za-z][\w+-]{0,30}){0,2}", re.ASCII)
SHIFTS_EXAMPLE = 'shifts = ["06:00", "14:00", "22:00"]'


@dataclass(frozen=True)
class Shifts:
    """A time zone, and the times of day at which the shifts start there. Each ends as the next one starts."""

    zone: tzinfo = UTC
    starts: tuple[time, ...] = ()  # in order

    def around(self, moment: float) -> Span:
        """Return the shift that holds this moment. There must be shifts."""
        day = datetime.fromtimestamp(moment, self.zone).date()
        return next(shift for shift in self._near(day) if moment in shift)

    def before(self, moment: float) -> Span:
        """Return the last shift that had ended at this moment."""
        return self.around(self.around(moment).start - 1)

    def _near(self, day: date) -> list[Span]:
        days = [day + timedelta(days=step) for step in range(-2, 3)]
        # When the clocks change, a time that comes twice is the first. One that never comes is an hour later.
        moments = {
            datetime.combine(each, start, self.zone).timestamp() for each in days for start in self.starts
        }
        return [Span(*ends) for ends in pairwise(sorted(moments))]


def check_shifts(timezone: str | None, shifts: Sequence[str]) -> Shifts:
    """Return the config's `timezone` and `shifts` as one value, or raise UserError with the key and the cure."""
    starts = [_parse_start(text) for text in shifts]
    for start, following in pairwise(sorted(starts)):
        if start == following:
            raise UserError(f"shifts: two shifts start at {start:%H:%M}; list each time once")
    return Shifts(find_zone(timezone), tuple(sorted(starts)))


def _parse_start(text: str) -> time:
    """Return the time of day in a text such as 06:00."""
    plain = unicodedata.normalize("NFKC", text).strip()  # a Chinese keyboard has a wide colon
    found = START.fullmatch(plain)
    if not found:
        raise UserError(
            f"shifts: '{text}' is not a time from 00:00 to 23:59; list when each starts, as in {SHIFTS_EXAMPLE}"
        )
    return time(int(found[1]), int(found[2]))


def find_zone(name: str | None) -> tzinfo:
    """Return the time zone with this IANA name, or raise UserError."""
    if name is None or name == "UTC":
        return UTC
    import zoneinfo  # only now, since it costs memory and Windows has no zones of its own

    try:
        if ZONE_NAME.fullmatch(name):
            return zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        pass
    known = zoneinfo.available_timezones()
    if not known:
        raise UserError(
            "timezone: this computer has no list of time zones; run: apt install tzdata, or pip install tzdata"
        )
    cities = {each.rpartition("/")[2].lower(): each for each in sorted(known)}
    close = cities.get(name.rpartition("/")[2].lower()) or closest(name, known)
    if any(map(str.isdigit, name)):  # the name nearest to an offset such as UTC+8 is hours wrong
        close = None
    cure = f"did you mean '{close}'?" if close else 'use an IANA name, such as "Asia/Shanghai"'
    raise UserError(f"timezone: there is no time zone '{name[:60]}'; {cure}")
