"""A simulated SCD4x."""

import time

from firmware_bridge.device import Values
from firmware_bridge.simulated.i2c_bus import no_acknowledge
from firmware_bridge.simulated.sensirion import SimulatedSensirion, checked_word


class SimulatedScd4x(SimulatedSensirion):
    def __init__(self, values: Values, interval_s: float = 0.25) -> None:  # a real one takes 5 s
        super().__init__(values)
        self._interval_s = interval_s
        self.reset()

    def reset(self) -> None:
        self.measuring, self.self_calibration, self.pressure_hpa, self._due_at = False, 1, 1013, 0.0

    def write(self, data: bytes) -> None:
        command, argument = data[:2].hex(), int.from_bytes(data[2:4], "big")
        if data[2:] not in (b"", checked_word(argument)):
            raise no_acknowledge()
        ready = self.measuring and time.monotonic() >= self._due_at
        match command:
            case "3f86":
                self.measuring = False
            case "e000":
                self.pressure_hpa = argument
            case "e4b8":
                self._reply = checked_word(0x8006 if ready else 0x8000)
            case "ec05" if ready:
                self._reply = checked_word(min(40_000, self._values().get("co2", 500))) + self._climate()
                self._due_at = time.monotonic() + self._interval_s
            case "2416" if not self.measuring:
                self.self_calibration = argument
            case "2313" if not self.measuring:
                self._reply = checked_word(self.self_calibration)
            case "21b1" if not self.measuring:
                self.measuring, self._due_at = True, time.monotonic() + self._interval_s
            case _:
                raise no_acknowledge()
