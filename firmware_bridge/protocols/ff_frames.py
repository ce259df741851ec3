"""The 9-byte frames of Winsen and DFRobot modules: FF, seven bytes and a checksum."""

from collections.abc import Callable

FRAME_BYTES = 9
MAX_TRUSTED_GAP = 2 * FRAME_BYTES


def checksum(body: bytes) -> int:
    """Return the checksum of the bytes between the FF and the checksum itself."""
    return -sum(body) & 0xFF


def has_checksum(frame: bytes) -> bool:
    return frame[-1] == checksum(frame[1:-1])


def command(code: int, *arguments: int) -> bytes:
    """Make the frame of a command."""
    body = bytes([1, code, *arguments]).ljust(FRAME_BYTES - 2, b"\0")
    return b"\xff" + body + bytes([checksum(body)])


class FrameFinder:
    """Finds frames in a stream of bytes. `valid` checks nine bytes that start with FF, their checksum included.

    Steady noise passes a header and an 8-bit checksum every few hours at 9,600 baud. So the first
    frame after a run of noise is discarded too, and noise must pass twice in a row to be believed.
    """

    def __init__(self, valid: Callable[[bytes], bool]) -> None:
        self._valid = valid
        self._pending = b""
        self._gap = 0  # bytes discarded since the last valid frame

    def feed(self, data: bytes) -> tuple[list[bytes], bytes]:
        """Return the frames that `data` completes, and the bytes discarded. No data means a quiet port."""
        if not data:  # a cut frame must not borrow its end from the next
            cut = self._pending
            self._pending = b""
            self._gap += len(cut)
            return [], cut
        stream = self._pending + data
        at = 0
        frames = []
        discarded = bytearray()
        while at < len(stream):
            window = stream[at : at + FRAME_BYTES]
            if window[0] == 0xFF and len(window) < FRAME_BYTES:
                break
            if window[0] == 0xFF and self._valid(window):
                if self._gap <= MAX_TRUSTED_GAP:
                    frames.append(window)
                else:
                    discarded += window
                at += FRAME_BYTES
                self._gap = 0
            else:  # FF also occurs inside frames, so move on by one byte only
                discarded.append(window[0])
                at += 1
                self._gap += 1
        self._pending = stream[at:]
        return frames, bytes(discarded)
