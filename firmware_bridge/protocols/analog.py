"""From a voltage to a reading: plain volts, or a 4-20 mA loop with its bands for faults and over-range."""

import math
from typing import Annotated

from msgspec import Meta, Struct

from firmware_bridge.readings import Quality, Reading

LOOP_MA = (4.0, 20.0)
# NAMUR NE 43 signals a fault at exactly 3.6 mA, so allow for a 0.5 % shunt. Its upper fault level of
# 21 mA is where gas detectors signal too much gas, so only a shorted loop is a fault at that end.
LOOP_FAULT_MA = (3.62, 26.0)
LOOP_VALID_MA = (3.8, 20.5)

Pair = tuple[float, float]


class AnalogInput(Struct, kw_only=True, forbid_unknown_fields=True):
    """The config keys of one analogue input.

    The signal is in mA with `shunt_ohms`, else in volts, and so are `signal`, `valid` and `fault`.
    """

    shunt_ohms: Annotated[float, Meta(gt=0, le=1e6)] | None = None
    span: Pair | None = None  # the readings at the two ends of `signal`
    signal: Pair | None = None
    valid: Pair | None = None  # beyond these it is under-range or over-range
    fault: Pair | None = None  # at or beyond these the wire or the sensor is broken
    warming: Pair | None = None  # between these the transmitter says that it is warming up

    def __post_init__(self) -> None:
        if self.shunt_ohms:
            self.signal = self.signal or LOOP_MA
        if (self.signal is None) != (self.span is None):
            raise ValueError("give `span`, the readings at the ends, with `shunt_ohms` or `signal`")
        for key in ("signal", "valid", "fault", "warming"):
            pair = getattr(self, key)
            if pair and not pair[0] < pair[1]:
                raise ValueError(f"write `{key}` as [low, high]")
        if self.signal and self.span:
            if self.span[0] == self.span[1] or not all(map(math.isfinite, self.span + self.signal)):
                raise ValueError("`span` and `signal` each need two different, finite ends")
            if self.signal[0] > 0:  # a live zero: the loop's bands, in proportion
                self.valid = self.valid or _rescale_pair(LOOP_VALID_MA, self.signal)
                self.fault = self.fault or _rescale_pair(LOOP_FAULT_MA, self.signal)

    @property
    def volts_per_signal(self) -> float:
        return self.shunt_ohms / 1000 if self.shunt_ohms else 1.0

    def reading(self, volts: float) -> Reading:
        """Return the reading for a voltage, or the quality of the band that it is in."""
        signal = round(volts / self.volts_per_signal, 9)
        if self.warming and self.warming[0] <= signal <= self.warming[1]:
            return Quality.WARMING
        if self.fault and not self.fault[0] < signal < self.fault[1]:
            return Quality.SENSOR_FAULT
        if self.valid and not self.valid[0] <= signal <= self.valid[1]:
            rises = self.span is None or self.span[0] < self.span[1]
            return Quality.OVER_RANGE if (signal > self.valid[1]) == rises else Quality.UNDER_RANGE
        return rescale(signal, self.signal, self.span) if self.signal and self.span else signal


def rescale(value: float, source: Pair, target: Pair) -> float:
    """Map a value from one scale to another, along a straight line."""
    share = (value - source[0]) / (source[1] - source[0])
    return round(target[0] + share * (target[1] - target[0]), 9)


def _rescale_pair(milliamps: Pair, signal: Pair) -> Pair:
    return rescale(milliamps[0], LOOP_MA, signal), rescale(milliamps[1], LOOP_MA, signal)
