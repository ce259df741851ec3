"""The 16-bit count of Winsen's modules, and telling when it has reached the top of the module's range."""

from collections.abc import Sequence

from firmware_bridge.readings import FULL_SCALE_SHARE, Quality, Reading, SuspectReading

READ = 0x86
FAULT_BIT = 0x8000
PINNED_SHARE = 0.9995  # real sensors stop at 1,999 of 2,000
PINNED_READINGS = 6  # a wider build that is only passing may repeat one value for some seconds


def concentration(count_bytes: bytes, step: float) -> Reading:
    """Return the concentration for a count, of which each is worth `step`."""
    count = int.from_bytes(count_bytes, "big")
    return Quality.SENSOR_FAULT if count & FAULT_BIT else round(count * step, 9)


class Saturation:
    """Tells when a module is at its top: the known one, or else a usual one at which its readings have stopped."""

    def __init__(self, top: float | None) -> None:
        self.top = top
        self.highest = 0.0
        self._pinned = 0

    def checked(
        self, reading: Reading | SuspectReading, usual_tops: Sequence[float]
    ) -> Reading | SuspectReading:
        """Return the reading, or over-range if it is at the top."""
        if isinstance(reading, Quality | SuspectReading):
            return reading
        self.highest = max(self.highest, reading)
        if self.top is not None:
            return Quality.OVER_RANGE if reading >= FULL_SCALE_SHARE * self.top else reading
        at_a_top = any(PINNED_SHARE * top <= reading and self.highest <= top for top in usual_tops)
        self._pinned = self._pinned + 1 if at_a_top else 0
        return Quality.OVER_RANGE if self._pinned >= PINNED_READINGS else reading
