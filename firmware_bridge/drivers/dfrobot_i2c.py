"""A DFRobot Gravity gas board on I²C."""

import time
from collections.abc import Iterator
from typing import ClassVar

from firmware_bridge.device import Attachment, Measurement, Message, Seconds
from firmware_bridge.i2c_device import Bus, I2cDevice, when_ready
from firmware_bridge.protocols import dfrobot_frames as frames
from firmware_bridge.protocols.ff_frames import FRAME_BYTES
from firmware_bridge.readings import Field

REGISTER = 0x00
REPLY_S = 0.1


class DfrobotI2c(I2cDevice, kw_only=True):
    addresses: ClassVar = range(0x60, 0x80)

    address: int = 0x77
    warmup_s: Seconds = frames.WARMUP_S

    def fields(self) -> dict[str, Field]:
        return frames.FIELDS

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[Message]:
        while True:
            # A bus that stays bad must end as offline, so that the board warms up again on its return.
            data = self._ask(bus, frames.STOP_UPLOADS, frames.UPLOADS_STOPPED)
            if not frames.is_reply(data, (frames.UPLOADS_STOPPED,)):
                raise OSError("its reply is not a DFRobot gas board's")
            data = self._read(bus)
            while frames.is_reply(data, (frames.ANSWER,)):
                yield Measurement(frames.decode(data), data)
                data = self._read(bus)
            # Uploading is the mode that the board starts in.
            yield Measurement(frames.CORRUPT, data, rebooted=frames.is_reply(data, (frames.UPLOAD,)))

    def _read(self, bus: Bus) -> bytes:
        return self._ask(bus, frames.READ, frames.ANSWER, frames.UPLOAD)

    def _ask(self, bus: Bus, request: bytes, *heads: bytes) -> bytes:
        """Send the request, and wait for a reply with one of these heads. A slow board shows its last till then."""
        bus.write_i2c_block_data(self.address, REGISTER, list(request))
        time.sleep(REPLY_S)
        return when_ready(
            lambda: bytes(bus.read_i2c_block_data(self.address, REGISTER, FRAME_BYTES)),
            lambda data: frames.is_reply(data, heads),
        )
