"""Telling systemd that the daemon is ready and alive (sd_notify(3))."""

import os
import socket
from contextlib import suppress


class Systemd:
    def __init__(self) -> None:
        path = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + path[1:] if path.startswith("@") else path
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        timeout_s = int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6
        self.feed_every_s = timeout_s / 4 if ours and timeout_s else float("inf")
        self._due = 0.0

    def tell(self, message: str) -> None:
        if self._address:
            with suppress(OSError):
                self._socket.sendto(message.encode(), self._address)

    def feed_watchdog(self, now: float) -> None:
        if now >= self._due:
            self._due = now + self.feed_every_s
            self.tell("WATCHDOG=1")
