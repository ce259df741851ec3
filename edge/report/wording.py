"""The report's times, lengths and numbers in words. A report may come from a broker, so any value must do."""

from datetime import UTC, datetime, tzinfo

from edge.digits import reading_text
from edge.durations import duration_text
from edge.errors import UserError
from edge.report.records import ShiftReport
from edge.report.shifts import find_zone

UNKNOWN = "?"
DAY_S = 86_400
LONGEST_LENGTH_S = 1e12


class Clock:
    """Writes times in a report's zone, or in UTC if this computer does not know that zone."""

    def __init__(self, report: ShiftReport) -> None:
        self._start, self._end = report.start, report.end
        self.zone_name = report.timezone
        try:
            self._zone: tzinfo = find_zone(report.timezone)
        except UserError:
            self._zone = UTC
            self.zone_name = f"UTC, since the zone {report.timezone} is not known here"
        if self._zone is not UTC:  # a name can mislead: Etc/GMT+8 is 8 hours behind
            offsets = dict.fromkeys(map(self._offset, (report.start, report.end)))
            self.zone_name += f" ({', and later '.join(offsets)})"

    def full(self, time: float | None) -> str:
        """Write a date and a time."""
        return self._format(time, "%Y-%m-%d %H:%M:%S")

    def short(self, time: float | None) -> str:
        """Write a time, with its date only if the period does not make that plain."""
        if time is None or not self._start <= time <= self._end:
            return self.full(time)
        is_in_one_day = self._date(self._start) == self._date(time) == self._date(self._end - 1)
        is_plain = is_in_one_day or self._end - self._start < DAY_S
        return self._format(time, "%H:%M:%S") if is_plain else self.full(time)

    def _offset(self, time: float) -> str:
        digits = self._format(time, "%z").partition(" ")[0]
        return UNKNOWN if digits == UNKNOWN else f"UTC{digits[:3]}:{digits[3:5]}"

    def _date(self, time: float) -> str:
        return self.full(time).partition(" ")[0]

    def _format(self, time: float | None, pattern: str) -> str:
        if time is None:
            return UNKNOWN
        try:
            moment = datetime.fromtimestamp(time, self._zone)
            comes_twice = moment.replace(fold=0).utcoffset() != moment.replace(fold=1).utcoffset()
            return moment.strftime(f"{pattern} %Z" if comes_twice else pattern)
        except (ValueError, OverflowError, OSError):
            return UNKNOWN


def length(seconds: float | None) -> str:
    """Write a length of time."""
    return duration_text(seconds) if seconds is not None and 0 <= seconds < LONGEST_LENGTH_S else UNKNOWN


class Digits:
    """Writes the readings of one of a report's channels."""

    def __init__(self, report: ShiftReport, name: str, unit: str) -> None:
        found = (report.channels.get(heading) for heading in (name, f"{name} ({unit})"))
        channel = next((each for each in found if each and each.unit == unit), None)
        self._decimals = channel.decimals if channel else None
        self._limits = channel.limits if channel and not report.config_unknown_s else None

    def text(self, value: float | None, unit: str = "") -> str:
        return UNKNOWN if value is None else reading_text(value, self._decimals, self._limits, unit)


def yes_or_no(answer: bool | None, yes: str, no: str, neither: str) -> str:
    return neither if answer is None else yes if answer else no
