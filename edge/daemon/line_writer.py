"""Standard output and error behind a bounded queue, so that a reader who stops cannot stop the monitor."""

import os
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from edge.worker import Worker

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
