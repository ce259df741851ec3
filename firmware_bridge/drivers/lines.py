"""Text lines such as  ch4=0.25,co=2,o2=20.8  or  Sensor Value: 81  on a serial port."""

import re
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from firmware_bridge.device import Member, Message, Messages, Values
from firmware_bridge.protocols.text_lines import NAME, decode_line
from firmware_bridge.serial_device import READ_TIMEOUT_S, Baud, FarEnd, SerialDevice, read_waiting

if TYPE_CHECKING:
    from serial import Serial

MAX_LINE_BYTES = 4096
FIRST_LISTEN_S = 0.03
ABANDONED_AFTER_QUIET_READS = 4
BLANK = b" \t\0"  # a board that resets may send a zero byte


class LineSplitter:
    """Bytes in, whole lines out. None stands for a line that was cut or too long."""

    def __init__(self) -> None:
        self._pending = b""
        self._quiet_reads = 0
        # A port may open in mid-line, and the tail of "co2=0.04" reads as oxygen.
        self._saw_start = False

    def feed(self, data: bytes) -> list[bytes | None]:
        """Take the bytes of one read. No bytes means that the port was quiet."""
        if not data:
            return self._quiet()
        self._quiet_reads = 0
        *ended, self._pending = re.split(rb"[\r\n]", self._pending + data)
        lines: list[bytes | None] = []
        for line in ended:
            if line:
                lines.append(line if self._saw_start and len(line) <= MAX_LINE_BYTES else None)
            self._saw_start = True
        self._pending = self._pending[: MAX_LINE_BYTES + 1]
        return lines

    def _quiet(self) -> list[bytes | None]:
        self._quiet_reads += 1
        if not self._pending:
            self._saw_start = True
        elif self._quiet_reads == ABANDONED_AFTER_QUIET_READS:
            self._saw_start = False  # what comes next may be this line's tail, or a new line's head
            return [None]
        return []


class Lines(SerialDevice, kw_only=True):
    baud: Baud = 115_200
    columns: tuple[str, ...] = msgspec.field(default=(), name="fields")  # the names of bare numbers

    def __post_init__(self) -> None:
        self.columns = tuple(name.lower() for name in self.columns)
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("`fields` has a name twice; give each its own")

    def objection(self, field: str, unit: str, low: float, high: float) -> str | None:
        if self.columns and field not in self.columns:
            return f"has no field '{field}'; set `field` to one of: {', '.join(self.columns)}"
        if not re.fullmatch(NAME, field):
            return "reads ASCII names; set `field` to the one that it prints, with _ for a space"
        return None

    def far_end(self, values: Values) -> FarEnd:
        from firmware_bridge.simulated.lines import SimulatedLines

        return SimulatedLines(values, self.columns)

    def talk(self, port: "Serial", members: list[Member]) -> Messages:
        units, understood_at = members[0].units, time.monotonic()
        for line in self._lines(port):
            if line is None:
                yield Message({}, b"(a cut or endless line)")
                continue
            frame = decode_line(line, units, self.columns) if line else {}
            if frame and not (units and units.keys().isdisjoint(frame)):
                understood_at = time.monotonic()
                yield Message(frame, line)
            elif line.strip(BLANK) and (
                not _is_text(line) or time.monotonic() - understood_at > self.stale_s
            ):
                yield Message(frame, line)
            else:  # other talk is no error, until there is nothing else
                yield None

    def _lines(self, port: "Serial") -> Iterator[bytes | None]:
        """With an empty one for each read that ends no line."""
        splitter, port.timeout = LineSplitter(), FIRST_LISTEN_S + 30 / self.baud
        lines = splitter.feed(read_waiting(port))
        port.timeout = READ_TIMEOUT_S
        while True:
            yield from lines or [b""]
            lines = splitter.feed(read_waiting(port))


def _is_text(line: bytes) -> bool:
    text = line.decode(errors="replace").expandtabs()
    return text.isprintable() and "\N{REPLACEMENT CHARACTER}" not in text
