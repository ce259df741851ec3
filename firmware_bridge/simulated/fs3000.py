"""A simulated FS3000."""

from itertools import pairwise

from firmware_bridge.drivers.fs3000 import Fs3000
from firmware_bridge.simulated.i2c_bus import I2cSimulator

# Counts by speed in m/s.
CURVES: dict[int, dict[float, int]] = {
    1005: {
        0: 409,
        1.07: 915,
        2.01: 1522,
        3: 2066,
        3.97: 2523,
        4.96: 2908,
        5.98: 3256,
        6.99: 3572,
        7.23: 3686,
    },
    1015: {0: 409, 2: 1203, 3: 1597, 4: 1908, 5: 2187, 6: 2400, 7: 2629, 8: 2801, 9: 3006, 10: 3178}
    | {11: 3309, 13: 3563, 15: 3686},
}


class SimulatedFs3000(I2cSimulator):
    device: Fs3000

    def write(self, data: bytes) -> None:
        pass

    def read(self, length: int) -> bytes:
        body = self._count(abs(self.values().get("air_speed", 0))).to_bytes(2, "big") * 2
        return (bytes([-sum(body) & 0xFF]) + body)[:length]

    def _count(self, speed: float) -> int:
        for (slow, low), (fast, high) in pairwise(CURVES[self.device.variant].items()):
            if speed <= fast:
                return round(low + (high - low) * (speed - slow) / (fast - slow))
        return 3686
