"""Opening a serial port for one program alone."""

import errno
import fcntl
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import serial

ADVICE = {
    errno.ENOENT: "is absent; check the cable and the port's name",
    errno.EACCES: "may not be opened by this user; add the user to the group dialout",
    errno.EAGAIN: "is in use by another program; stop that program",
    errno.EBUSY: "is in use by another program; stop that program",
}


@contextmanager
def open_port(
    path: str, baud: int, timeout_s: float, framing: tuple[str, int] = ("N", 1)
) -> Iterator[serial.Serial]:
    """Open a serial port, and lock it. Every failure, then or later, is an OSError that names the port."""
    try:
        port = serial.Serial(path, baud, 8, *framing, timeout=timeout_s, write_timeout=5, exclusive=True)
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
