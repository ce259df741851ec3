"""What the journal stores, as docs/journal.md describes it."""

import hashlib
import json
import math
from collections.abc import Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from edge.limited import refuse_costly_json
from edge.monitor.events import Details
from edge.monitor.verdict import Skipped, State
from edge.units import usual_unit

CLOCK_STEP_S = 2.0  # the clock may move so far with no `clock` event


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

    @property
    def offset_s(self) -> float:
        """The clock's lead over the uptime, as in a `Stamp`."""
        return self.time - self.uptime_s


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


class Trend(Struct, array_like=True, gc=False):
    """One channel over a stretch of time."""

    unit: str
    count: int = 0  # of values
    low: float | None = None
    mean: float | None = None
    high: float | None = None
    troubles: list[str] = []  # each quality that it had, other than good
    decimals: int | None = None  # as in a verdict; older journals do not say

    def usual_unit(self) -> str:
        """Return its unit in today's spelling. The stored one may have been unknown when it was written."""
        return usual_unit(self.unit, "")


class Stamp(Struct, gc=False):
    """A stretch of time, which begins at `time` and `uptime_s`."""

    time: float
    uptime_s: float
    seconds: float

    @property
    def offset_s(self) -> float:
        """The clock's lead over the uptime. It changes only at a start, or when the clock steps."""
        return self.time - self.uptime_s

    def is_followed_by(self, other: "Stamp") -> bool:
        """Say whether, by the clock, the other one begins where this one ends."""
        return abs(other.time - self.time - self.seconds) <= CLOCK_STEP_S


class Due(Struct, omit_defaults=True, gc=False):
    """The channels whose tests are due."""

    calibration: tuple[str, ...] = ()
    bump: tuple[str, ...] = ()


class Summary(Stamp, gc=False):
    """Every channel over a stretch of time."""

    worst: State
    channels: dict[str, Trend]
    due: Due | None = None  # at its end; older journals do not say


class Last(Struct, frozen=True):
    """The newest part of the journal, whatever its dates."""

    seconds: float


class Span(Struct, frozen=True):
    """The times from `start` to just before `end`, in seconds since 1970 on the gateway's clock."""

    start: float = -math.inf
    end: float = math.inf

    def __contains__(self, time: float) -> bool:
        return self.start <= time < self.end

    def overlaps(self, start: float, end: float) -> bool:
        return start in self or start < self.start < end


Period = Last | Span
EVERYTHING = Last(math.inf)
ANY_TIME = Span()
S = TypeVar("S", bound=Stamp)
FinishedBatch = tuple[Summary, bytes]  # with its rows, as lines of JSON


def span_of(period: Period) -> Span:
    """Return the times that a period's records may have. A length sets no bounds, since the clock may have stepped."""
    return period if isinstance(period, Span) else ANY_TIME


def event_hash(previous: bytes, columns: Sequence[object], data: str | None) -> bytes:
    """Return an event's hash, from the one before it, its first seven columns, and its data if it has any."""
    covered = columns if data is None else [*columns, data]
    return hashlib.sha256(previous + json.dumps(covered, default=repr).encode()).digest()


def rounded_mean(total: float, count: float) -> float:
    """Return the mean to the seven digits that a trend stores."""
    return float(f"{total / count:.7g}")


def read_summary(text: str, kind: type[S]) -> S:
    """Decode a stored summary, or only its stamp. Every refusal is a msgspec.DecodeError."""
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.DecodeError, RecursionError):
        # The type and the size of a row bound the cost. So this slow check is needed only to name the cause.
        refuse_costly_json(text.encode())
        raise
