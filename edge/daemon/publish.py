"""Telling the world: standard output, the log, systemd and the links to the surface."""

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


MAX_WAITING_LINES = 2000


class LineWriter:
    def __init__(self, descriptor: int, before_writing: Callable[[], None] = lambda: None) -> None:
        self.worker = Worker(f"writer of standard {'output' if descriptor == 1 else 'error'}", self._run)
        self.dropped = 0
        self._descriptor, self._before_writing = descriptor, before_writing
        self._lines: deque[bytes] = deque(maxlen=MAX_WAITING_LINES)
        self._wake = threading.Event()
        self._closing = False

    def send(self, line: bytes) -> None:
        """Never waits. When the queue is full, the oldest line goes."""
        self.dropped += len(self._lines) == MAX_WAITING_LINES
        self._lines.append(line + b"\n")
        self._wake.set()

    def close(self, timeout_s: float) -> None:
        self._closing = True
        self._wake.set()
        self.worker.join(timeout_s)

    def _run(self) -> None:
        self.worker.rest()  # a reader who stops is no fault of the gateway's
        while self._lines or not self._closing:
            self._wake.wait(None if not self._closing else 0)
            self._wake.clear()
            data = b"".join(self._lines.popleft() for _ in range(len(self._lines)))
            self._before_writing()
            with suppress(OSError):
                while data:
                    data = data[os.write(self._descriptor, data) :]


class Publisher:
    def __init__(self, *, jsonl: bool, simulate: bool, before_printing: Callable[[], None]) -> None:
        self.systemd, self.links = Systemd(), Uplinks(simulate)
        self._stdout, self._stderr = LineWriter(1, before_printing), LineWriter(2)
        self._jsonl, self._mark = jsonl, " [SIMULATED]" * simulate
        self._logged: object = None
        self._stdout.worker.start()
        self._stderr.worker.start()

    @property
    def dropped_lines(self) -> int:
        return self._stdout.dropped + self._stderr.dropped

    def workers(self) -> list[Worker]:
        return [self._stdout.worker, self._stderr.worker, *self.links.workers()]

    def publish(self, verdict: Verdict) -> None:
        self.links.offer(verdict)
        if self._jsonl:
            self._stdout.send(msgspec.json.encode(verdict))
        flags = [(c.quality, c.warning, c.alarm) for c in verdict.channels.values()] if verdict.levels else []
        if (shown := (verdict.levels, flags)) != self._logged:
            self._logged = shown
            self._stderr.send(printable(verdict.line()).encode())
            self.systemd.tell(f"STATUS={printable(verdict.headline())}")

    def log(self, text: str) -> None:
        self._stderr.send(printable(text + self._mark).encode())

    def close(self) -> None:
        self.links.stop()
        for writer in (self._stdout, self._stderr):
            writer.close(timeout_s=0.5)
