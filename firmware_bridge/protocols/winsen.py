"""What Winsen's serial modules share: one question, asked for good, and a 16-bit count in the answer."""

import math
import time
from typing import TYPE_CHECKING, Annotated, ClassVar

from msgspec import Meta

from firmware_bridge.device import Member, Message, Messages
from firmware_bridge.protocols.ff_frames import FrameFinder, command, has_checksum
from firmware_bridge.readings import Quality, Reading
from firmware_bridge.serial_device import READ_TIMEOUT_S, SerialDevice, read_waiting

if TYPE_CHECKING:
    from serial import Serial

READ = 0x86
FAULT_BIT = 0x8000
SETTING_LASTS_S = 6 * 3600  # a module that loses power unseen must be told again within a day


def concentration(count_bytes: bytes, step: float) -> Reading:
    count = int.from_bytes(count_bytes, "big")
    return Quality.SENSOR_FAULT if count & FAULT_BIT else round(count * step, 9)


class WinsenModule(SerialDevice, kw_only=True):
    """Both modes are read as they are, since the command that switches them resets an MH-Z19."""

    setting: ClassVar[bytes] = b""  # a command that the module forgets when it restarts

    period_s: Annotated[float, Meta(ge=0.1, le=3)] = 1.0

    def has_layout(self, frame: bytes) -> bool:
        return frame[1] == READ

    def decode(self, frame: bytes) -> Message | None:
        """For a frame with the right layout and checksum. None if it holds no reading."""
        raise NotImplementedError

    def finder(self) -> FrameFinder:
        return FrameFinder(lambda frame: self.has_layout(frame) and has_checksum(frame))

    def talk(self, port: "Serial", members: list[Member]) -> Messages:
        finder, port.timeout = self.finder(), min(READ_TIMEOUT_S, self.period_s / 2)
        ask_at = set_at = measured_at = -math.inf
        while True:
            now = time.monotonic()
            measuring = now - measured_at < 3 * self.period_s
            if not measuring:  # it may be restarting, or be another module when it next answers
                set_at = -math.inf
            if now >= ask_at:
                due = self.setting and measuring and now - set_at > SETTING_LASTS_S
                port.write(self.setting if due else command(READ))
                ask_at, set_at = now + self.period_s, now if due else set_at
            frames, discarded = finder.feed(read_waiting(port))
            yield Message({}, discarded) if discarded else None
            for message in filter(None, map(self.decode, frames)):
                has_number = not all(isinstance(reading, Quality) for reading in message.frame.values())
                measured_at = time.monotonic() if has_number else -math.inf
                yield message
