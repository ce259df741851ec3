"""An RS-485 port that hands minimalmodbus whole frames, without the stray bytes around them."""

import time
from typing import Any

from minimalmodbus import LocalEchoError
from serial import Serial

STRAYS = b"\x00\xff"  # a line with no bias resistors gives these as it changes direction
WRITE_COIL = 5
REFUSED_BIT = 0x80
REFUSAL_BYTES = 5  # the shortest frame


class FramedPort:
    """Wraps a pyserial port, so that each read returns one whole frame."""

    def __init__(self, port: Serial, echo: bool) -> None:
        self._port = port
        self._echo = echo
        self._request = b""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._port, name)

    def write(self, request: bytes) -> None:
        self._request = request
        self._port.write(request)

    def read(self, size: int) -> bytes:
        """Return the next frame, which has `size` bytes unless it is a refusal or is cut short."""
        frame = self._head()
        if len(frame) == REFUSAL_BYTES and not frame[1] & REFUSED_BIT:
            frame += self._port.read(size - REFUSAL_BYTES)
            if not self._echo and self._is_echo(frame):
                raise LocalEchoError("the request came back")
        return frame

    def _head(self) -> bytes:
        """Return the first five bytes after the strays, or fewer if they do not come in time."""
        head = b""
        give_up_at = time.monotonic() + self._port.timeout
        while True:
            heard = head + self._port.read(REFUSAL_BYTES - len(head))
            head = heard.lstrip(STRAYS)
            # Unit 255's address looks like a stray byte, but a function code never does.
            if self._request[0] == 0xFF and heard.removesuffix(head).endswith(b"\xff"):
                head = b"\xff" + head
            if len(head) == REFUSAL_BYTES:
                return head
            if len(heard) < REFUSAL_BYTES or time.monotonic() > give_up_at:
                return head if head.strip(STRAYS) else b""

    def _is_echo(self, frame: bytes) -> bool:
        """Tell whether the frame is the request. With a stray 00, the echo of some reads is a valid reply."""
        if self._request[1] == WRITE_COIL:  # its reply is its request
            return False
        if self._request.startswith(frame):
            frame += self._port.read(len(self._request) - len(frame))
        return frame.startswith(self._request)
