"""What the journal stores, as docs/model-format.md describes it."""

import hashlib
import json
from collections.abc import Iterable, Sequence

from msgspec import Struct

from edge.limited import decode_json
from edge.monitor.events import Details
from edge.monitor.verdict import SEVERITY, Skipped, State

VERSION = 2
APPLICATION_ID = 0x46444A4C

SCHEMA = """
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, time REAL NOT NULL, uptime_s REAL NOT NULL, kind TEXT NOT NULL,
    channels TEXT NOT NULL, text TEXT NOT NULL, by TEXT NOT NULL, hash BLOB NOT NULL, data TEXT
);
CREATE TABLE chain (
    journal_id TEXT NOT NULL, dropped_events INTEGER NOT NULL, first_link BLOB NOT NULL,
    last_seq INTEGER NOT NULL, last_hash BLOB NOT NULL, dropped_seconds REAL NOT NULL,
    state_serial INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE batches (id INTEGER PRIMARY KEY AUTOINCREMENT, summary TEXT NOT NULL, rows BLOB NOT NULL);
CREATE TABLE trends (id INTEGER PRIMARY KEY, summary TEXT NOT NULL);
CREATE TABLE energised (board TEXT, relay INTEGER, PRIMARY KEY (board, relay)) WITHOUT ROWID;
INSERT INTO chain VALUES (lower(hex(randomblob(8))), 0, x'', 0, x'', 0, 0);
"""
FROM_VERSION_1 = """
ALTER TABLE events ADD COLUMN data TEXT;
CREATE TABLE energised (board TEXT, relay INTEGER, PRIMARY KEY (board, relay)) WITHOUT ROWID;
ALTER TABLE chain ADD COLUMN state_serial INTEGER NOT NULL DEFAULT 0;
"""


class Event(Struct):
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
    time: float
    uptime_s: float
    seconds: float
    worst: State
    channels: dict[str, Trend]


def event_hash(previous: bytes, columns: Sequence[object], data: str | None) -> bytes:
    """An event's hash, from the one before it, its first seven columns, and its data if it has any."""
    covered = columns if data is None else [*columns, data]
    return hashlib.sha256(previous + json.dumps(covered, default=repr).encode()).digest()


def merged(summaries: Sequence[Summary]) -> Summary:
    """One summary in the place of several. Peaks survive."""
    names = dict.fromkeys((name, trend.unit) for s in summaries for name, trend in s.channels.items())
    channels = {}
    for name, unit in names:
        trends = [t for s in summaries if (t := s.channels.get(name)) and t.unit == unit]
        channels[name if name not in channels else f"{name} ({unit})"] = _merged_trend(trends)
    worst = max((summary.worst for summary in summaries), key=SEVERITY.__getitem__)
    first = summaries[0]
    return Summary(first.time, first.uptime_s, round(sum(s.seconds for s in summaries), 3), worst, channels)


def _merged_trend(trends: list[Trend]) -> Trend:
    count, troubles = (
        sum(t.count for t in trends),
        sorted({trouble for t in trends for trouble in t.troubles}),
    )
    if not count:
        return Trend(trends[0].unit, troubles=troubles)
    mean = float(f"{sum(t.count * (t.mean or 0) for t in trends) / count:.7g}")
    lows, highs = _known(t.low for t in trends), _known(t.high for t in trends)
    return Trend(trends[0].unit, count, min(lows), mean, max(highs), troubles)


def _known(values: Iterable[float | None]) -> list[float]:
    return [value for value in values if value is not None]


def read_summary(text: str) -> Summary:
    return decode_json(text, Summary)
