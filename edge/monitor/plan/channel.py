"""One channel: what it is, and which of its readings are good."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from edge.digits import ends_at, reading_text
from edge.monitor.plan.derived import Derivation
from edge.monitor.plan.limits import Limit, thresholds
from edge.monitor.plan.rest import Band, resting_band
from edge.quantities import QUANTITIES, Side
from firmware_bridge.readings import FULL_SCALE_SHARE, SWITCH, Quality, Reading, Source, SuspectReading

if TYPE_CHECKING:  # the console reads a config without numpy
    from edge.model.card import Floats
    from edge.monitor.stretch import Flags

UNSETTLED = (Quality.WARMING, Quality.OTHER_SENDER)  # there may be a number, but not one to rely on
HYSTERESIS_SHARE = 0.05
FROZEN_S = 24 * 3600.0
MARKED_SHARE = 1 / 3  # of the way from fresh air to the limit


@dataclass(frozen=True)
class Channel:
    """One measured or derived value, with its range, limits and calibration."""

    name: str
    device: str
    field: str
    quantity: str
    unit: str
    lel: float | None  # the %vol that is 100 %LEL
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
    latch: frozenset[str]  # the levels whose alerts wait for a person
    calibration_days: float
    guessed: bool = False  # its quantity is only mentioned in its name, so nothing binds to it by that
    location: str = ""  # its device's driver, and where that answers
    derivation: Derivation | None = None  # then it has no device
    zero: float = 0.0  # a calibration's: the value is (raw - zero) * gain
    gain: float = 1.0
    calibrated: bool = False
    needs_calibration: bool = False  # even if it has never had one
    failed_calibration: bool = False  # so it is out of service until it passes one
    failed_bump: bool = False  # likewise, for a bump test
    plausible: tuple[float, float] = (-math.inf, math.inf)  # what a mine's air can be
    waiver: str = ""  # the approval for limits that are looser than the preset's
    flammable: bool = False
    signature: str = ""  # changes with any setting that makes it another sensor
    frozen_s: float = FROZEN_S  # so long on one value is a warning
    is_local: bool = True  # or else it is another gateway's, which calibrates and tests it
    neighbours: tuple[str, ...] = ()  # with any of these, its warning is an alarm
    decimals: int | None = None  # that a person is shown; None means three significant digits
    may_be_finer: bool = False  # `decimals` is only that of a usual sensor

    @cached_property
    def is_switch(self) -> bool:
        return self.unit == SWITCH and not self.derivation

    @cached_property
    def is_out_of_service(self) -> bool:
        return self.failed_calibration or self.failed_bump

    def text(self, value: float, *, with_unit: bool = True) -> str:
        """Write one of its readings for a person. It keeps one more decimal if the sensor plainly sent that."""
        decimals = self.decimals
        if decimals is not None and self.may_be_finer and ends_at(self.uncorrected(value), decimals + 1):
            decimals += 1
        return reading_text(value, decimals, self.limits, self.unit if with_unit else "")

    def as_source(self, name: str) -> Source:
        """Return it as one gateway describes a channel to another."""
        return Source(
            name, self.quantity if self.quantity in QUANTITIES else "", self.unit, self.lel, self.signature
        )

    def cuts_power(self, limit: Limit) -> bool:
        """Return whether this limit releases the trips. A cut-off does, or on a side with none, the alarm."""
        return limit == self._cutoffs.get(limit.side)

    @cached_property
    def _cutoffs(self) -> dict[Side, Limit]:
        return {each.side: each.cutoff for each in thresholds(self.limits) if each.cutoff}

    @cached_property
    def has_correction(self) -> bool:
        return self.zero != 0 or self.gain != 1

    def corrected(self, raw: float) -> float:
        """Return a raw value with the calibration applied."""
        return round((raw - self.zero) * self.gain, 9)

    def uncorrected(self, value: float) -> float:
        """Return the raw value that a corrected one came from."""
        return value / self.gain + self.zero

    def is_at_rest(self, value: float) -> bool:
        """Return whether a corrected value may stand for any time, as a gas's usual zero does."""
        low, high = self._resting_band
        return low <= value <= high or (value == 1 and not self.unit)  # as for a fan that runs

    @cached_property
    def _resting_band(self) -> Band:
        if self.derivation:  # its sources are judged
            return -math.inf, math.inf
        return resting_band(self.quantity, self.unit, self.lel, self.high)

    def severity(self, limit: Limit, value: float) -> float:
        """Return how far past the limit a value is, in steps that are each markedly worse."""
        cutoff = self._cutoffs.get(limit.side, limit)
        step = MARKED_SHARE * abs(cutoff.value - self.normal) or 1.0
        excess = value - limit.value if limit.side == "high" else limit.value - value
        return excess / step

    def hysteresis(self, limit: Limit) -> float:
        """Return how far clear of the limit a reading must be before its alert clears."""
        if self.own_hysteresis is not None:
            return self.own_hysteresis
        # Measured towards fresh air, since a share of the limit itself would hold an oxygen alarm for ever.
        return float(f"{HYSTERESIS_SHARE * abs(limit.value - self.normal):.2g}")

    @cached_property
    def full_scale(self) -> float:
        """The value at which over-range begins."""
        if self.is_switch:
            return math.inf
        return round(self.low + FULL_SCALE_SHARE * (self.high - self.low), 12)

    def checked(self, reading: Reading | SuspectReading) -> Reading | SuspectReading:
        """Return the corrected value of a good reading. For a bad one, return its quality and any number."""
        if isinstance(reading, SuspectReading):
            value = self.corrected(reading.value)
            return SuspectReading(reading.quality, value) if math.isfinite(value) else reading.quality
        if isinstance(reading, Quality):
            if reading is Quality.OVER_RANGE:
                return SuspectReading(reading, self.high)
            if reading is Quality.UNDER_RANGE:
                return SuspectReading(reading, self.low)
            return reading
        if not math.isfinite(reading) or (self.is_switch and reading not in (0, 1)):
            return Quality.INVALID
        if self.has_correction and reading < self.full_scale:  # no correction undoes saturation
            reading = self.corrected(reading)
        if reading >= self.full_scale:
            return SuspectReading(Quality.OVER_RANGE, reading)
        if reading < self.low - self.drift:
            return SuspectReading(Quality.UNDER_RANGE, reading)
        if not self.plausible[0] <= reading <= self.plausible[1]:
            return SuspectReading(Quality.IMPLAUSIBLE, reading)
        if self.is_out_of_service:
            return SuspectReading(Quality.SENSOR_FAULT, reading)
        return reading

    def are_good(self, values: "Floats") -> "Flags":
        """Return which of many values `checked` would pass as they are."""
        is_unchanged = not self.has_correction and not self.is_out_of_service
        if self.is_switch:
            return (values == 0) | (values == 1)
        low, high = self._good_range()
        return is_unchanged & (values > low) & (values < high)

    def calm_range(self) -> tuple[float, float]:
        """Return the values strictly between which a corrected reading is in range, and breaks no limit."""
        low, high = self._good_range()
        for limit in self.limits:
            if limit.side == "high":
                high = min(high, limit.value)
            else:
                low = max(low, limit.value)
        return low, high

    def _good_range(self) -> tuple[float, float]:
        """Return the values strictly between which a corrected reading is in range, and plausible."""
        lowest = max(self.low - self.drift, self.plausible[0])
        too_high = min(self.full_scale, math.nextafter(self.plausible[1], math.inf))
        return math.nextafter(lowest, -math.inf), too_high
