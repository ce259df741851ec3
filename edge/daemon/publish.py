"""Passing verdicts to the outside: standard output, the log, systemd and the links to the surface."""

import math
import os
import socket
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import msgspec

from edge.daemon.uplinks import Uplinks
from edge.monitor.verdict import Verdict
from edge.text import printable
from edge.worker import Worker

MAX_WAITING_LINES = 2000


class Publisher:
    """Everything that the deciding loop tells the outside. No method but `close` waits."""

    def __init__(self, *, jsonl: bool, simulate: bool, before_printing: Callable[[], None]) -> None:
        self.systemd = Systemd()
        self.links = Uplinks(simulate)
        self._stdout = LineWriter(1, "standard output", before_printing)
        self._stderr = LineWriter(2, "standard error")
        self.jsonl = jsonl
        self._suffix = " [SIMULATED]" if simulate else ""
        self._last_logged: object = None
        self._stdout.worker.start()
        self._stderr.worker.start()

    @property
    def dropped_lines(self) -> int:
        return self._stdout.dropped + self._stderr.dropped

    def workers(self) -> list[Worker]:
        """Return the threads whose progress the daemon must watch."""
        return [self._stdout.worker, self._stderr.worker, *self.links.workers()]

    def publish(self, verdict: Verdict) -> None:
        """Give the verdict to the links and to `--jsonl`. The log and systemd get it only if it shows a change."""
        self.links.offer(verdict)
        if self.jsonl:
            self._stdout.send(msgspec.json.encode(verdict))
        flags = [(c.quality, c.warning, c.alarm) for c in verdict.channels.values()] if verdict.levels else []
        shown = (verdict.levels, flags)
        if shown != self._last_logged:
            self._last_logged = shown
            self._stderr.send(printable(verdict.line()).encode())
            self.systemd.notify(f"STATUS={printable(verdict.headline())}")

    def log(self, text: str) -> None:
        """Write a line to standard error."""
        self._stderr.send(printable(text + self._suffix).encode())

    def close(self) -> None:
        """Stop the links, and give the last lines a moment to be written."""
        self.links.stop()
        for writer in (self._stdout, self._stderr):
            writer.close(timeout_s=0.5)


class LineWriter:
    """Writes lines from a bounded queue, so that a reader who stops cannot stop the monitor."""

    def __init__(self, descriptor: int, name: str, before_writing: Callable[[], None] = lambda: None) -> None:
        self.worker = Worker(f"writer of {name}", self._run)
        self.dropped = 0
        self._descriptor = descriptor
        self._before_writing = before_writing
        self._lines: deque[bytes] = deque(maxlen=MAX_WAITING_LINES)
        self._wake = threading.Event()
        self._closing = False

    def send(self, line: bytes) -> None:
        """Queue a line, with no wait. When the queue is full, the oldest line is dropped."""
        if len(self._lines) == MAX_WAITING_LINES:
            self.dropped += 1
        self._lines.append(line + b"\n")
        self._wake.set()

    def close(self, timeout_s: float) -> None:
        """Write the lines that wait, and end the thread."""
        self._closing = True
        self._wake.set()
        self.worker.join(timeout_s)

    def _run(self) -> None:
        self.worker.note_idle()  # a reader who stops is no fault of the gateway's
        while self._lines or not self._closing:
            self._wake.wait(0 if self._closing else None)
            self._wake.clear()
            data = b"".join(self._lines.popleft() for _ in range(len(self._lines)))
            self._before_writing()
            with suppress(OSError):
                while data:
                    written = os.write(self._descriptor, data)
                    data = data[written:]


class Systemd:
    """Tells systemd that the daemon is ready and alive, as sd_notify(3) does. Without systemd it does nothing."""

    def __init__(self) -> None:
        path = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + path[1:] if path.startswith("@") else path
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        pid = str(os.getpid())
        watches_us = os.environ.get("WATCHDOG_PID", pid) == pid
        timeout_s = int(os.environ.get("WATCHDOG_USEC", "0")) / 1e6
        self.feed_every_s = timeout_s / 4 if watches_us and timeout_s else math.inf
        self._next_feed = 0.0

    def notify(self, message: str) -> None:
        """Send a message such as READY=1, with no wait."""
        if self._address:
            with suppress(OSError):
                self._socket.sendto(message.encode(), self._address)

    def feed_watchdog(self, now: float) -> None:
        """Say that the daemon is alive, if that is due."""
        if now >= self._next_feed:
            self._next_feed = now + self.feed_every_s
            self.notify("WATCHDOG=1")
