"""A DFRobot Gravity gas board on a serial port."""

import time
from collections.abc import Iterator

from firmware_bridge.device import Attachment, BadFrame, Measurement, Message, Messages, Seconds
from firmware_bridge.protocols import dfrobot_frames as frames
from firmware_bridge.protocols.ff_frames import FrameFinder
from firmware_bridge.readings import Field
from firmware_bridge.serial_device import Port, SerialDevice

QUIET_S = 0.25
LISTEN_S = 0.5


class Conversation:
    """Decides what to send next, and what the replies mean. It knows no port."""

    def __init__(self) -> None:
        self._finder = FrameFinder(frames.is_reply)
        self._request = b""
        self._uploads_stopped = self._answered = self._is_other_make = False

    def request(self) -> bytes:
        """Return the request for a reading, or between two of them the command that stops uploads."""
        # Other makers' modules answer READ too, and their mode is not ours to change.
        settled = self._is_other_make or (self._uploads_stopped and self._answered)
        if self._request == frames.READ and not settled:
            self._request = frames.STOP_UPLOADS
        else:
            self._request = frames.READ
        self._answered = False
        return self._request

    def hear(self, data: bytes) -> Iterator[Message]:
        """Take the bytes of one read, and yield the messages that they complete."""
        replies, discarded = self._finder.feed(data)
        if discarded:
            yield (
                Measurement(frames.CORRUPT, discarded) if frames.ANSWER in discarded else BadFrame(discarded)
            )
        for reply in replies:
            if reply.startswith(frames.UPLOADS_STOPPED):
                self._uploads_stopped = True
                continue
            # Uploading is the mode that the board starts in.
            rebooted = self._uploads_stopped and reply.startswith(frames.UPLOAD)
            if rebooted:
                self._uploads_stopped = False
            self._answered = True
            self._is_other_make = reply[4] not in frames.GASES
            yield Measurement(frames.decode(reply), reply, rebooted=rebooted)


class Dfrobot(SerialDevice, kw_only=True):
    warmup_s: Seconds = frames.WARMUP_S

    def fields(self) -> dict[str, Field]:
        return frames.FIELDS

    def talk(self, port: Port, attachments: list[Attachment]) -> Messages:
        conversation = Conversation()
        port.timeout = QUIET_S
        while True:
            port.write(conversation.request())
            until = time.monotonic() + LISTEN_S
            while time.monotonic() < until:
                yield from conversation.hear(port.read_waiting())
                yield None
