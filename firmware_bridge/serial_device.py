"""What the drivers of serial devices share."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from firmware_bridge.device import Attachment, Device, Messages, Values

if TYPE_CHECKING:
    from serial import Serial

Baud = Annotated[int, Meta(ge=50, le=4_000_000)]
READ_TIMEOUT_S = 0.5
# A URL, a host with a port number, or an IPv4 address.
NETWORK_ADDRESS = re.compile(r".*://.*|[^/]+:\d+(/.*)?|\d+(\.\d+){3}")


class SerialSimulator:
    """A simulated serial device. It hears all that is sent on its line."""

    def hear(self, data: bytes) -> bytes:
        """Its reply, if any."""
        return b""

    def speak(self) -> bytes:
        """What it says unasked, four times a second."""
        return b""


class SerialDevice(Device, kw_only=True):
    port: str
    baud: Baud = 9600

    def __post_init__(self) -> None:
        if NETWORK_ADDRESS.fullmatch(self.port.strip()):
            raise ValueError(
                f"`port` cannot be a URL or a network address, as '{self.port}' is; wire the device to a "
                "serial port of the gateway, and give that port's name under /dev/serial/by-path"
            )

    def talk(self, port: "Serial", attachments: list[Attachment]) -> Messages:
        """Read the open port for good, and yield at least twice a second."""
        raise NotImplementedError

    def far_end(self, values: Values) -> SerialSimulator:
        raise NotImplementedError

    def framing(self) -> tuple[str, int]:
        """Parity, as N, E or O, and stop bits."""
        return "N", 1

    def device_file(self) -> str:
        return self.port

    def line(self) -> str:
        return self.port

    def line_settings(self) -> object:
        return self.driver, self.baud, self.framing()

    def resolve_paths(self, folder: Path) -> None:
        self.port = str(folder / self.port)

    def connect(self, attachments: list[Attachment]) -> Messages:
        from firmware_bridge.serial_port import open_port

        if attachments[0].scene is None:
            with open_port(self.port, self.baud, READ_TIMEOUT_S, self.framing()) as port:
                yield from self.talk(port, attachments)
        else:
            from firmware_bridge.simulated.serial_line import simulated_line

            with simulated_line(attachments) as path, open_port(path, self.baud, READ_TIMEOUT_S) as port:
                yield from self.talk(port, attachments)


def read_waiting(port: "Serial") -> bytes:
    """Wait for one byte, up to the port's timeout, and return it with all that follows it."""
    data = port.read(1)
    return data + port.read(port.in_waiting) if data else data
