"""A simulated SHT3x."""

from firmware_bridge.simulated.i2c_bus import no_acknowledge
from firmware_bridge.simulated.sensirion import SimulatedSensirion, checked_word


class SimulatedSht3x(SimulatedSensirion):
    heating = periodic = False

    def write(self, data: bytes) -> None:
        match data.hex():
            case "3093":
                self.periodic = False
            case "30a2" if not self.periodic:
                self.heating = False
            case "f32d":
                self._reply = checked_word(0x8010 | self.heating << 13)
            case "2400" if not self.periodic:
                self._reply = self._climate()
            case _:
                raise no_acknowledge()
