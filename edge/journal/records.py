"""What the journal stores, as docs/model-format.md describes it."""

import hashlib
import json
from collections.abc import Sequence

from msgspec import Struct

from edge.limited import decode_json
from edge.monitor.events import Details
from edge.monitor.verdict import SEVERITY, Skipped, State


class StoredEvent(Struct):
    """An event as the journal stores it. `seq` is 0 until it is written."""

    seq: int  # the order of events; `time` may step
    time: float
    uptime_s: float  # since the daemon started, on a clock that never steps
    kind: str
    channels: str  # names, joined by spaces
    text: str
    by: str
    data: Details = Details()


class Actions(Struct, omit_defaults=True):
    """What happened beside a row's readings. An export has it as JSON."""

    before_start: list[str] = []  # commands among the rows that a crash lost
    start: bool = False
    commands: list[str] = []
    inhibits: dict[str, float] = {}  # that began, with their lengths in seconds
    ages_s: dict[str, float] = {}
    inhibited: dict[str, float] = {}  # the values that inhibited channels read
    doubted: dict[str, float] = {}  # the numbers in bad readings
    skipped: Skipped | None = None


class ExtraReadings(Struct, omit_defaults=True):
    """Readings that a row holds beside its own, and that no check judged in full."""

    inhibited: dict[str, float] = {}
    skipped: Skipped | None = None
    doubted: dict[str, float] = {}


class Trend(Struct, array_like=True):
    """One channel over a stretch of time."""

    unit: str
    count: int = 0  # of values
    low: float | None = None
    mean: float | None = None
    high: float | None = None
    troubles: list[str] = []  # each quality that it had, other than good


class Summary(Struct):
    """Every channel over a stretch of time, which begins at `time` and `uptime_s`."""

    time: float
    uptime_s: float
    seconds: float
    worst: State
    channels: dict[str, Trend]


FinishedBatch = tuple[Summary, bytes]  # with its rows, as lines of JSON


def event_hash(previous: bytes, columns: Sequence[object], data: str | None) -> bytes:
    """Return an event's hash, from the one before it, its first seven columns, and its data if it has any."""
    covered = columns if data is None else [*columns, data]
    return hashlib.sha256(previous + json.dumps(covered, default=repr).encode()).digest()


def merge_summaries(summaries: Sequence[Summary]) -> Summary:
    """Return one summary in the place of several. Peaks survive, and a channel whose unit changed stays apart."""
    by_name_and_unit: dict[tuple[str, str], list[Trend]] = {}
    for summary in summaries:
        for name, trend in summary.channels.items():
            by_name_and_unit.setdefault((name, trend.unit), []).append(trend)
    channels = {}
    for (name, unit), trends in by_name_and_unit.items():
        heading = f"{name} ({unit})" if name in channels else name
        channels[heading] = _merge_trends(trends)
    worst = max((summary.worst for summary in summaries), key=SEVERITY.__getitem__)
    seconds = round(sum(summary.seconds for summary in summaries), 3)
    return Summary(summaries[0].time, summaries[0].uptime_s, seconds, worst, channels)


def _merge_trends(trends: list[Trend]) -> Trend:
    unit = trends[0].unit
    count = sum(trend.count for trend in trends)
    troubles = sorted({trouble for trend in trends for trouble in trend.troubles})
    if not count:
        return Trend(unit, troubles=troubles)
    total = sum(trend.count * (trend.mean or 0) for trend in trends)
    low = min(trend.low for trend in trends if trend.low is not None)
    high = max(trend.high for trend in trends if trend.high is not None)
    return Trend(unit, count, low, rounded_mean(total, count), high, troubles)


def rounded_mean(total: float, count: int) -> float:
    """Return the mean to the seven digits that a trend stores."""
    return float(f"{total / count:.7g}")


def read_summary(text: str) -> Summary:
    """Decode a stored summary, within the limits for any JSON file."""
    return decode_json(text, Summary)
