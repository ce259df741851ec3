"""One channel: what it is, and how far its latest reading can be trusted."""

import math
from dataclasses import dataclass
from functools import cached_property

from edge.monitor.derived import Derivation
from edge.monitor.limits import Limit
from firmware_bridge.readings import Quality, Reading

# Real sensors stop just short of full scale, such as at 1,999 of 2,000.
FULL_SCALE_SHARE = 0.995
HYSTERESIS_SHARE = 0.05
SILENT = (Quality.OFFLINE, Quality.STALE)
NO_ERROR = (Quality.WARMING, Quality.NOT_COMPUTABLE)


@dataclass(frozen=True)
class Channel:
    name: str
    device: str
    field: str
    quantity: str
    unit: str
    lel: float | None
    low: float
    high: float
    drift: float  # how far below `low` a reading is still good
    hazardous: bool  # a flammable or toxic gas
    stale_s: float
    warmup_s: float
    limits: tuple[Limit, ...]
    normal: float  # fresh air's value, or else the bottom of the range
    own_hysteresis: float | None
    hold_s: float
    latch: frozenset[str]
    calibration_days: float
    location: str = ""  # its device's driver, and where that answers
    derivation: Derivation | None = None  # then it has no device
    zero: float = 0.0  # a calibration's: the value is (raw - zero) * gain
    gain: float = 1.0

    def hysteresis(self, limit: Limit) -> float:
        """Measured towards fresh air, since a share of the limit itself would hold an oxygen alarm for ever."""
        if self.own_hysteresis is not None:
            return self.own_hysteresis
        return float(f"{HYSTERESIS_SHARE * abs(limit.value - self.normal):.2g}")

    @cached_property
    def full_scale(self) -> float:
        return round(self.low + FULL_SCALE_SHARE * (self.high - self.low), 12)

    def checked(self, reading: Reading) -> Reading:
        if isinstance(reading, Quality):
            return reading
        if not math.isfinite(reading):
            return Quality.INVALID
        if (self.zero or self.gain != 1) and reading < self.full_scale:  # no correction undoes saturation
            reading = round((reading - self.zero) * self.gain, 9)
        if reading >= self.full_scale:
            return Quality.OVER_RANGE
        return Quality.UNDER_RANGE if reading < self.low - self.drift else reading


class Sensor:
    """A channel's latest reading."""

    def __init__(self, channel: Channel, before: "Sensor | None" = None) -> None:
        self.channel = channel
        self.errors = 0
        self.trouble = ""  # why nothing is heard
        self._raw: Reading = Quality.MISSING
        self._latest: Reading = Quality.MISSING
        self.heard_at: float | None = None
        self._warm_at = 0.0
        if before and _source(before.channel) == _source(channel):
            vars(self).update(vars(before), channel=channel)
            if not isinstance(self._latest, Quality):
                self._latest = channel.checked(self._raw)

    def hear(self, now: float, reading: Reading) -> None:
        channel = self.channel
        # After a silence we cannot know that the sensor kept its power.
        if channel.warmup_s and (self.heard_at is None or self.reading(now) in SILENT):
            self._warm_at = now + channel.warmup_s
        self._latest = Quality.WARMING if now < self._warm_at else channel.checked(reading)
        self._raw, self.heard_at, self.trouble = reading, now, ""
        if isinstance(self._latest, Quality) and self._latest not in NO_ERROR:
            self.errors += 1

    def reads_as(self, other: "Sensor") -> bool:
        """Whether the same air gives both the same number."""
        ours, theirs = self.channel, other.channel
        return (_source(ours), ours.zero, ours.gain) == (_source(theirs), theirs.zero, theirs.gain)

    def lose(self, trouble: str) -> None:
        self.errors += self._latest != Quality.OFFLINE
        self._latest, self.trouble = Quality.OFFLINE, trouble

    def age(self, now: float) -> float | None:
        if self.heard_at is None:
            return None
        return round(now - self.heard_at, 3) if now > self.heard_at else 0.0

    def reading(self, now: float) -> Reading:
        silent = self.heard_at is not None and now - self.heard_at > self.channel.stale_s
        return Quality.STALE if silent and self._latest != Quality.OFFLINE else self._latest


def _source(channel: Channel) -> tuple[object, ...]:
    return channel.device, channel.field, channel.unit
