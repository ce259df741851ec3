"""Opening a serial port for one program alone."""

import errno
import fcntl
import os
import select
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

MOST_BYTES = 4096  # all that the kernel keeps for a port
ADVICE = {
    errno.ENOENT: "is absent; check the cable and the port's name",
    errno.EACCES: "may not be opened by this user; add the user to the group dialout",
    errno.EAGAIN: "is in use by another program; stop that program",
    errno.EBUSY: "is in use by another program; stop that program",
}


class SerialPort(serial.Serial):
    """A pyserial port that can take all that has arrived in two system calls, where pyserial needs five."""

    def open(self) -> None:
        super().open()
        self._descriptor = self.fileno()
        self._poll = select.poll()
        self._poll.register(self._descriptor, select.POLLIN)

    def read_waiting(self) -> bytes:
        """Wait for data, up to the port's timeout, and return all that has arrived."""
        if not self._poll.poll(1000 * self.timeout):
            return b""
        data = os.read(self._descriptor, MOST_BYTES)
        if not data:  # an adapter that was unplugged is always ready, and never has a byte
            raise OSError("the port has hung up")
        return data


@contextmanager
def open_port(
    path: str, baud: int, timeout_s: float, framing: tuple[str, int] = ("N", 1)
) -> Iterator[SerialPort]:
    """Open a serial port, and lock it. Every failure, then or later, is an OSError that names the port."""
    try:
        port = SerialPort(path, baud, 8, *framing, timeout=timeout_s, write_timeout=5, exclusive=True)
    except (OSError, ValueError, termios.error) as error:
        advice = ADVICE.get(getattr(error, "errno", 0), f"cannot be opened: {error}")
        raise OSError(f"{path} {advice}") from error
    with port:
        try:
            # pyserial's lock is advisory, and a second reader would steal digits from our lines.
            fcntl.ioctl(port.fileno(), termios.TIOCEXCL)
            yield port
        except (OSError, termios.error) as error:
            raise OSError(f"{path} was lost; check the cable") from error
        finally:
            with suppress(OSError):
                fcntl.ioctl(port.fileno(), termios.TIOCNXCL)
