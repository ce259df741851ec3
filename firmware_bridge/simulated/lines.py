"""A simulated sensor node that prints name=value lines, or bare numbers if it is given their order."""

from collections.abc import Mapping, Sequence

from firmware_bridge.device import Values
from firmware_bridge.serial_device import SerialSimulator


class SimulatedLines(SerialSimulator):
    def __init__(self, values: Values, columns: Sequence[str], sender: Mapping[str, str]) -> None:
        self._values, self._columns, self._sender = values, columns, sender

    def speak(self) -> bytes:
        texts = {**self._sender, **{name: f"{value:.6g}" for name, value in self._values().items()}}
        if not self._columns:
            return _named(texts)
        heading = {key: name for key, name in self._sender.items() if key not in self._columns}
        row = ",".join(texts.get(name, "0") for name in self._columns).encode() + b"\r\n"
        return _named(heading) + row if heading else row


def _named(texts: Mapping[str, str]) -> bytes:
    return ",".join(f"{name}={text}" for name, text in texts.items()).encode() + b"\r\n"
