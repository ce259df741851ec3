"""One channel: what it is, and which of its readings are good."""

import math
from dataclasses import dataclass
from functools import cached_property

from edge.monitor.derived import Derivation
from edge.monitor.limits import Limit, thresholds
from edge.quantities import Side
from firmware_bridge.readings import FULL_SCALE_SHARE, Doubted, Quality, Reading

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
    guessed: bool = False  # its quantity is only mentioned in its name, so nothing binds to it by that
    location: str = ""  # its device's driver, and where that answers
    derivation: Derivation | None = None  # then it has no device
    zero: float = 0.0  # a calibration's: the value is (raw - zero) * gain
    gain: float = 1.0
    calibrated: bool = False
    needs_calibration: bool = False  # even if it has never had one
    failed_calibration: bool = False  # so it is out of service until it passes one
    plausible: tuple[float, float] = (-math.inf, math.inf)  # what a mine's air can be
    waiver: str = ""  # the approval for limits that are looser than the preset's
    flammable: bool = False
    signature: str = ""  # changes with any setting that makes it another sensor

    def cuts_power(self, limit: Limit) -> bool:
        """A cut-off does. On a side that has none, the alarm does."""
        return limit == self._cutoffs.get(limit.side)

    @cached_property
    def _cutoffs(self) -> dict[Side, Limit]:
        return {each.side: each.cutoff for each in thresholds(self.limits) if each.cutoff}

    def corrected(self, raw: float) -> float:
        return round((raw - self.zero) * self.gain, 9)

    def severity(self, limit: Limit, value: float) -> float:
        """How far past the limit a value is, in steps that are each markedly worse."""
        step = MARKED_SHARE * abs(self._cutoffs.get(limit.side, limit).value - self.normal) or 1.0
        return (value - limit.value if limit.side == "high" else limit.value - value) / step

    def hysteresis(self, limit: Limit) -> float:
        """Measured towards fresh air, since a share of the limit itself would hold an oxygen alarm for ever."""
        if self.own_hysteresis is not None:
            return self.own_hysteresis
        return float(f"{HYSTERESIS_SHARE * abs(limit.value - self.normal):.2g}")

    @cached_property
    def full_scale(self) -> float:
        return round(self.low + FULL_SCALE_SHARE * (self.high - self.low), 12)

    def checked(self, reading: Reading | Doubted) -> Reading | Doubted:
        """Correct a raw reading, and return it if it is good."""
        if isinstance(reading, Doubted):
            value = self.corrected(reading.value)
            return Doubted(reading.quality, value) if math.isfinite(value) else reading.quality
        if isinstance(reading, Quality):
            if reading is Quality.OVER_RANGE:
                return Doubted(reading, self.high)
            return Doubted(reading, self.low) if reading is Quality.UNDER_RANGE else reading
        if not math.isfinite(reading):
            return Quality.INVALID
        if (self.zero or self.gain != 1) and reading < self.full_scale:  # no correction undoes saturation
            reading = self.corrected(reading)
        if reading >= self.full_scale:
            return Doubted(Quality.OVER_RANGE, reading)
        if reading < self.low - self.drift:
            return Doubted(Quality.UNDER_RANGE, reading)
        if not self.plausible[0] <= reading <= self.plausible[1]:
            return Doubted(Quality.IMPLAUSIBLE, reading)
        return Doubted(Quality.SENSOR_FAULT, reading) if self.failed_calibration else reading
