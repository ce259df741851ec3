"""What the drivers of Winsen's serial modules share: asking for a reading, again and again."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, ClassVar

from msgspec import Meta, structs

from firmware_bridge.device import Attachment, BadFrame, Measurement, Message, Messages
from firmware_bridge.protocols.ff_frames import FrameFinder, command, has_checksum
from firmware_bridge.protocols.winsen import READ, Saturation
from firmware_bridge.readings import Field, Frame
from firmware_bridge.serial_device import READ_TIMEOUT_S, Port, SerialDevice

SETTING_LASTS_S = 6 * 3600  # a module that loses power unseen must be told again within a day
SILENT_PERIODS = 3
TOP_REQUESTS = 3


class WinsenModule(SerialDevice, kw_only=True):
    """A Winsen module. Its driver overrides `measures` and `decode`.

    It is read in either mode, uploading or answering, since the command that switches them resets an MH-Z19.
    """

    setting: ClassVar[bytes] = b""  # a command that the module forgets when it restarts

    period_s: Annotated[float, Meta(ge=0.1, le=3)] = 1.0
    full_scale: Annotated[float, Meta(gt=0, le=1e6)] | None = None  # from its label

    def measures(self) -> Mapping[str, Field]:
        """Return its fields, with the tops of its widest build."""
        raise NotImplementedError

    def usual_tops(self, field: str) -> Sequence[float]:
        """Return the values at which its usual builds stop."""
        return ()

    def top_request(self, highest: float) -> bytes:
        """Return the command that asks for its full scale, if it has one and a reading this high calls for it."""
        return b""

    def top_in(self, frame: bytes) -> float | None:
        """Return the full scale that a frame gives, if any."""
        return None

    def fields(self) -> Mapping[str, Field]:
        most = self.full_scale or math.inf
        return {name: Field(unit, min(top, most)) for name, (unit, top) in self.measures().items()}

    def has_layout(self, frame: bytes) -> bool:
        """Tell whether nine bytes look like a frame of this model."""
        return frame[1] == READ

    def decode(self, frame: bytes) -> Message | None:
        """Decode a frame with the right layout and checksum. Return None if it holds no reading."""
        raise NotImplementedError

    def finder(self) -> FrameFinder:
        """Return a finder of this model's frames in a stream of bytes."""
        return FrameFinder(lambda frame: self.has_layout(frame) and has_checksum(frame))

    def talk(self, port: Port, attachments: list[Attachment]) -> Messages:
        conversation = Conversation(self)
        port.timeout = min(READ_TIMEOUT_S, self.period_s / 2)
        ask_at = -math.inf
        while True:
            now = time.monotonic()
            if now >= ask_at:
                request = conversation.request(now)
                port.write(request)
                # Another request must not hold up the readings until they are stale.
                ask_at = now + (self.period_s if request == command(READ) else port.timeout)
            yield from conversation.hear(port.read_waiting(), time.monotonic())
            yield None


class Conversation:
    """Decides what to send a module next, and what its frames mean. It knows no port."""

    def __init__(self, module: WinsenModule) -> None:
        self._module = module
        self._finder = module.finder()
        self._heard_at = self._set_at = -math.inf
        self._measuring = False
        self._forget_module()

    def request(self, now: float) -> bytes:
        """Return the request for a reading, or between two of them any other that is due."""
        module = self._module
        measuring = self._measuring
        self._measuring = False
        if measuring and module.setting and now - self._set_at > SETTING_LASTS_S:
            self._set_at = now
            return module.setting
        request = module.top_request(self._saturation.highest)
        if measuring and request and self._saturation.top is None and self._top_requests < TOP_REQUESTS:
            self._top_requests += 1
            return request
        return command(READ)

    def hear(self, data: bytes, now: float) -> Iterator[Message]:
        """Take the bytes of one read, and yield the messages that they complete."""
        frames, discarded = self._finder.feed(data)
        if discarded:
            yield BadFrame(discarded)
        for frame in frames:
            if now - self._heard_at > SILENT_PERIODS * self._module.period_s:
                self._forget_module()
            self._heard_at = now
            if top := self._module.top_in(frame):
                self._saturation.top = min(top, self._module.full_scale or top)
            message = self._module.decode(frame)
            if isinstance(message, Measurement):
                self._set_measuring(any(isinstance(reading, float) for reading in message.frame.values()))
                yield structs.replace(message, frame=self._checked(message.frame))
            elif message:
                self._set_measuring(False)
                yield message

    def _set_measuring(self, measuring: bool) -> None:
        self._measuring = measuring
        if not measuring:  # it may be restarting
            self._set_at = -math.inf

    def _forget_module(self) -> None:
        """Forget the module. After a silence it may have restarted, or be another one."""
        self._saturation = Saturation(self._module.full_scale)
        self._set_at = -math.inf
        self._top_requests = 0

    def _checked(self, frame: Frame) -> Frame:
        return {
            field: self._saturation.checked(reading, self._module.usual_tops(field))
            for field, reading in frame.items()
        }
