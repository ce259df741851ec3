"""A simulated SHT4x."""

from firmware_bridge.simulated.i2c_bus import no_acknowledge
from firmware_bridge.simulated.sensirion import SimulatedSensirion


class SimulatedSht4x(SimulatedSensirion):
    def write(self, data: bytes) -> None:
        if data != b"\xfd":
            raise no_acknowledge()
        self._reply = self._climate(-6, 119)
