"""A simulated sensor node that prints name=value lines, or bare numbers if it is given their order."""

from collections.abc import Mapping

from firmware_bridge.drivers.lines import Lines
from firmware_bridge.simulated.serial_line import SerialSimulator


class SimulatedLines(SerialSimulator):
    device: Lines

    def speak(self) -> bytes:
        columns = self.device.columns
        sender = self.device.sender()
        texts = sender | {name: f"{value:.6g}" for name, value in self.values().items()}
        if not columns:
            return _named(texts)
        heading = {key: name for key, name in sender.items() if key not in columns}
        row = ",".join(texts.get(name, "0") for name in columns).encode() + b"\r\n"
        return _named(heading) + row if heading else row


def _named(texts: Mapping[str, str]) -> bytes:
    return ",".join(f"{name}={text}" for name, text in texts.items()).encode() + b"\r\n"
