"""The shift report as data. These fields are the public JSON, which docs/shift-report.md describes.

Times are seconds since 1970. None means that something is not known, and never stands for zero.
"""

from msgspec import Struct

from edge.monitor.causes import Cause
from edge.monitor.events import BumpTest, GasTest, LimitRecord

VERSION = 1
# Two more qualities, for thinned history. It does not say which of its readings were the good ones.
MIXED = "mixed"
MAYBE_TEST_GAS = "maybe_test_gas"


class Extremes(Struct, kw_only=True):
    """The highest and the lowest of some readings, with their times."""

    max: float | None = None
    max_time: float | None = None
    min: float | None = None
    min_time: float | None = None


class QualityTime(Extremes, kw_only=True):
    """The readings of one quality."""

    seconds: float = 0.0


class LimitTime(Struct, kw_only=True):
    """How long a channel was past one limit."""

    level: str
    operator: str
    value: float
    seconds: float | None = None
    maybe_s: float = 0.0  # more time, in which it may have been
    in_force_s: float | None = None  # the recorded time for which it was in force


class LimitChange(Struct, kw_only=True):
    """A reload or a start that gave a channel other limits."""

    time: float
    by: str = ""  # empty for a start
    channel: str = ""
    before: list[LimitRecord] = []
    after: list[LimitRecord] = []


class ChannelReport(Extremes, kw_only=True):
    """One channel over the period. Its extremes leave out test gas, and count the numbers in bad readings."""

    unit: str = ""
    decimals: int | None = None  # as in a verdict
    max_quality: str | None = None
    min_quality: str | None = None
    over_range: bool = False  # then the air may have been far above `max`
    mean: float | None = None  # of the good readings, weighted by time
    limits: list[LimitTime] = []
    qualities: dict[str, QualityTime] = {}


class Note(Struct, kw_only=True):
    """What a person did, and said about it."""

    time: float
    action: str = ""  # ack, silence, reset, inhibit or inhibit_ended
    by: str = ""
    text: str = ""
    channels: list[str] = []


class Episode(Struct, kw_only=True):
    """An alarm, a warning, a fault, an inhibit, or a time with the power off. It may begin before the period."""

    kind: str = ""
    start: float
    end: float | None = None
    seconds: float | None = None  # up to the end of the period, if it still stood then
    ending: str = "unknown"  # or ended, standing, stopped with the daemon, or turned into a cut
    reason: str = ""
    cause: Cause | None = None
    channels: list[str] = []
    output: str = ""
    stayed_on: bool = False  # the power did not go off when it should have, or was not seen to
    why_on: str = ""
    off_time: float | None = None  # when a relay that stayed on was at last read back as off
    peak: float | None = None
    over_range: bool = False  # then the air may have been far above `peak`
    unit: str = ""
    notes: list[Note] = []


class CheckUp(Struct, kw_only=True):
    """A calibration, a bump test, or a test of an output."""

    time: float
    kind: str = ""
    name: str = ""  # of the channel or the output
    by: str = ""
    passed: bool | None = None
    note: str = ""
    unit: str = ""
    calibration: GasTest | None = None
    bump: BumpTest | None = None


class Gap(Struct, kw_only=True):
    """A time with no readings in the journal."""

    start: float
    end: float
    reason: str = "unknown"  # or stopped, crash, stalled, clock, dropped, or before_journal


class ClockStep(Struct, kw_only=True):
    """A step of the gateway's clock, at the time that the clock showed after it."""

    time: float
    step_s: float | None = None
    redated: bool = False  # it set the clock after a start, so the report dates that time by the set clock


class ShiftReport(Struct, kw_only=True):
    """What the journal recorded from `start` to just before `end`."""

    version: int = VERSION
    gateway: str | None = None
    time: float | None = None  # when it was made
    simulated: bool = False
    start: float
    end: float
    timezone: str = "UTC"
    worst: str | None = None  # the worst state
    recorded_s: float = 0.0
    thinned_s: float = 0.0  # of that, the time that has only trends
    config_unknown_s: float = 0.0  # of that, the time whose limits and trips the journal does not have
    events_dropped: bool = False
    channels: dict[str, ChannelReport] = {}
    alarms: list[Episode] = []
    cuts: list[Episode] = []
    stops: list[Episode] = []  # the power was off because the daemon was not running, or had just started
    failed_cuts: int = 0  # how many of the cuts and stops have `stayed_on`
    warnings: list[Episode] = []
    faults: list[Episode] = []
    inhibits: list[Episode] = []
    tests: list[CheckUp] = []
    limit_changes: list[LimitChange] = []
    notes: list[Note] = []  # that belong to no alarm
    calibration_due: list[str] | None = None  # channels, at the last record
    bump_due: list[str] | None = None
    gaps: list[Gap] = []
    clock_steps: list[ClockStep] = []
    left_out: dict[str, int] = {}  # how many entries of each list, to fit in a message
