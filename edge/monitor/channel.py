"""One channel: what it is, and which of its readings are good."""

import math
from dataclasses import dataclass
from functools import cached_property

from edge.monitor.derived import Derivation
from edge.monitor.limits import Limit
from firmware_bridge.readings import Quality, Reading

# Real sensors stop just short of full scale, such as at 1,999 of 2,000.
FULL_SCALE_SHARE = 0.995
HYSTERESIS_SHARE = 0.05
MARKED_SHARE = 1 / 3  # of the way from fresh air to the limit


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
    calibrated: bool = False
    flammable: bool = False
    signature: str = ""  # changes with any setting that makes it another sensor

    def cuts_power(self, limit: Limit) -> bool:
        """A cut-off does. On a side that has none, the alarm does."""
        has_cutoff = any(other.level == "cutoff" and other.side == limit.side for other in self.limits)
        return limit.level == ("cutoff" if has_cutoff else "alarm")

    def severity(self, limit: Limit, value: float) -> float:
        """How far past the limit a value is, in steps that are each markedly worse."""
        step = MARKED_SHARE * abs(limit.value - self.normal) or 1.0
        return (value - limit.value if limit.side == "high" else limit.value - value) / step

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
