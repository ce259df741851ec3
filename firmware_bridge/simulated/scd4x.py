"""A simulated SCD4x."""

import time

from firmware_bridge.simulated.i2c_bus import no_acknowledge
from firmware_bridge.simulated.sensirion import SimulatedSensirion, checked_word


class SimulatedScd4x(SimulatedSensirion):
    interval_s = 0.25  # a real one takes 5 s

    def reset(self) -> None:
        self.measuring = False
        self.self_calibration = 1
        self.pressure_hpa = 1013
        self._due_at = 0.0

    def write(self, data: bytes) -> None:
        command = data[:2].hex()
        argument = int.from_bytes(data[2:4], "big")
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
                self._reply = checked_word(min(40_000, self.values().get("co2", 500))) + self._climate()
                self._due_at = time.monotonic() + self.interval_s
            case "2416" if not self.measuring:
                self.self_calibration = argument
            case "2313" if not self.measuring:
                self._reply = checked_word(self.self_calibration)
            case "21b1" if not self.measuring:
                self.measuring = True
                self._due_at = time.monotonic() + self.interval_s
            case _:
                raise no_acknowledge()
