"""Text lines such as  ch4=0.25,co=2,o2=20.8  or  Sensor Value: 81  on a serial port."""

import re
import time
from typing import cast

import msgspec

from firmware_bridge.device import SHOWN_BYTES, Attachment, BadFrame, Measurement, Message, Messages, Skipped
from firmware_bridge.protocols.text_aliases import is_field_name
from firmware_bridge.protocols.text_decoder import TextDecoder
from firmware_bridge.protocols.text_fields import NAME, NOISE
from firmware_bridge.protocols.text_forms import text_of
from firmware_bridge.protocols.text_senders import sender_name, sender_text
from firmware_bridge.serial_device import READ_TIMEOUT_S, Baud, Port, SerialDevice

MAX_LINE_BYTES = 4096
FIRST_LISTEN_S = 0.03
ABANDONED_AFTER_QUIET_READS = 4
BLANK = b" \t\0"  # a board that resets may send a zero byte


class LineSplitter:
    """Splits a stream of bytes into whole lines. None stands for a line that was cut or too long."""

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
        *ended, self._pending = (self._pending + data).replace(b"\r", b"\n").split(b"\n")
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
    match: dict[str, str | int] | None = None  # take only this sender's lines; if empty, none is named

    def __post_init__(self) -> None:
        super().__post_init__()
        self.columns = tuple(name.lower() for name in self.columns)
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("`fields` has a name twice; give each its own")
        if self.match:
            match = {
                "_".join(key.lower().split()): sender_name(str(name)) for key, name in self.match.items()
            }
            is_sound = all(re.fullmatch(NAME, key) and name for key, name in match.items())
            if len(match) < len(self.match) or not is_sound:
                raise ValueError(
                    '`match` needs each key once, in ASCII, with a value; write it as { id = "face" }'
                )
            self.match = dict(sorted(match.items()))

    def sender(self) -> dict[str, str]:
        """Return `match`, with every name as text."""
        return {key: str(name) for key, name in (self.match or {}).items()}

    def location(self) -> str:
        return f"{self.port} {sender_text(self.sender())}" if self.match else self.port

    def line_settings(self) -> object:
        """Return the serial settings and the keys of `match`. Two matches with the same keys cannot overlap."""
        return super().line_settings(), list(self.sender())

    def channel_mistake(self, field: str, unit: str, low: float, high: float) -> str | None:
        if self.columns and field not in self.columns:
            return f"has no field '{field}'; set `field` to one of: {', '.join(self.columns)}"
        if not is_field_name(field):
            return (
                f"cannot read the name '{field}'; set `field` to the one that it prints, with _ for a space"
            )
        if field in self.sender():
            return f"has '{field}' in `match`, so that is no reading; fix `field` or `match`"
        return None

    def raw_text(self, raw: bytes) -> str:
        text = text_of(raw)
        return super().raw_text(raw) if NOISE.search(text) else text[:SHOWN_BYTES]

    def talk(self, port: Port, attachments: list[Attachment]) -> Messages:
        receivers = [
            LineReceiver(attachment, index, time.monotonic()) for index, attachment in enumerate(attachments)
        ]
        splitter = LineSplitter()
        port.timeout = FIRST_LISTEN_S + 30 / self.baud
        data = port.read_waiting()
        port.timeout = READ_TIMEOUT_S
        while True:
            for line in splitter.feed(data) or [b""]:
                if line is None or line.strip(BLANK):
                    now = time.monotonic()
                    for receiver in receivers:
                        yield receiver.message(line, now)
                else:
                    yield None
            data = port.read_waiting()


class LineReceiver:
    """Makes one device's messages from the lines of its port."""

    def __init__(self, attachment: Attachment, device_index: int, now: float) -> None:
        device = cast(Lines, attachment.device)
        match = None if device.match is None else device.sender()
        self._decoder = TextDecoder(attachment.units, device.columns, match, device.stale_s)
        self._device_index = device_index
        self._stale_s = device.stale_s
        self._understood_at = now
        self._last_reason = ""

    def message(self, line: bytes | None, now: float) -> Message | None:
        """Return the message for a line, if it is worth one. A line of None was cut or too long."""
        index = self._device_index
        if line is None:
            self._decoder.end_block()
            return BadFrame(b"(a cut or endless line)", index)
        decoded = self._decoder.hear(line, now)
        others = decoded.others
        if frame := decoded.frame:
            self._understood_at = now
            self._last_reason = ""
            frame.update(others)
            return Measurement(frame, line, index, sender=decoded.sender, heading=decoded.heading)
        reason = decoded.skipped
        # Other talk is no error until there is nothing else, and must not push the readings out of `raw`.
        is_stale = now - self._understood_at > self._stale_s
        is_new_reason = reason not in ("", self._last_reason)
        if not (is_stale or is_new_reason or _has_noise(line)):
            return None
        self._last_reason = reason
        if reason:
            return Skipped(reason, line, index)
        return Measurement(others, line, index) if others else BadFrame(line, index)


def _has_noise(line: bytes) -> bool:
    return NOISE.search(text_of(line).replace("\x1b[", "")) is not None  # a colour is no noise
