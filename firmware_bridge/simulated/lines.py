"""A simulated sensor node that prints name=value lines, or bare numbers if it is given their order."""

from collections.abc import Sequence

from firmware_bridge.device import Values
from firmware_bridge.serial_device import FarEnd


class SimulatedLines(FarEnd):
    def __init__(self, values: Values, columns: Sequence[str] = ()) -> None:
        self._values, self._columns = values, columns

    def speak(self) -> bytes:
        values = self._values()
        bare = [f"{values.get(name, 0):.6g}" for name in self._columns]
        return ",".join(bare or (f"{name}={value:.6g}" for name, value in values.items())).encode() + b"\r\n"
