"""The Renesas FS3000 air-speed sensor on I²C. It takes no commands."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import ClassVar, Literal

from firmware_bridge.device import Attachment, Measurement, Message
from firmware_bridge.i2c_device import Bus, I2cDevice
from firmware_bridge.readings import Field, Quality, Reading

REPLY_BYTES = 5
STILL_AIR = 409
FULL_SCALE = 3686
TOLERANCE = 0.05  # of full scale
LEAST_HEALTHY = 245  # still air, less that share of the counts
# The data sheet's counts, and the speeds there in m/s.
COUNTS = {
    1005: (409, 915, 1522, 2066, 2523, 2908, 3256, 3572, 3686),
    1015: (409, 1203, 1597, 1908, 2187, 2400, 2629, 2801, 3006, 3178, 3309, 3563, 3686),
}
SPEEDS = {
    1005: (0, 1.07, 2.01, 3.00, 3.97, 4.96, 5.98, 6.99, 7.23),
    1015: (0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 15),
}


def decode(data: bytes, variant: int) -> Reading:
    """Return the speed in m/s for one reply."""
    if len(data) != REPLY_BYTES or sum(data) % 256 or not any(data):  # a stuck bus's zeros add up too
        return Quality.CORRUPT
    count = (data[1] & 0x0F) << 8 | data[2]
    if count < LEAST_HEALTHY:
        return Quality.SENSOR_FAULT
    if count >= FULL_SCALE:
        return Quality.OVER_RANGE
    counts = COUNTS[variant]
    speeds = SPEEDS[variant]
    count = max(count, STILL_AIR)
    above = bisect_right(counts, count)
    share = (count - counts[above - 1]) / (counts[above] - counts[above - 1])
    speed = round(speeds[above - 1] + share * (speeds[above] - speeds[above - 1]), 3)
    # Still air can read this much, and must not pass for ventilation.
    return speed if speed > TOLERANCE * speeds[-1] else 0.0


class Fs3000(I2cDevice, kw_only=True):
    addresses: ClassVar = (0x28,)

    address: int = 0x28
    variant: Literal[1005, 1015]  # the reply does not tell them apart

    def fields(self) -> dict[str, Field]:
        return {"air_speed": Field("m/s", SPEEDS[self.variant][-1])}

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message]:
        while True:
            # Noise passes the checksum one time in 256, and would show airflow. So two replies must pass.
            replies = [self.receive(bus, REPLY_BYTES) for _ in range(2)]
            first, second = (decode(reply, self.variant) for reply in replies)
            reading = first if isinstance(first, Quality) else second
            yield Measurement({"air_speed": reading}, b"".join(replies))
