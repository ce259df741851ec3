"""Waiting for things to happen, and for verdicts."""

import json
import threading
import time
from contextlib import suppress

PATIENCE_S = 240


def wait_for(happened, what, meanwhile=lambda: None):
    """Return the first true result of `happened()`, and call `meanwhile()` between tries."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := happened()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        meanwhile()
        time.sleep(0.05)
    return result


class Verdicts(threading.Thread):
    """Collects each whole line that `edge-daemon run --jsonl` prints, with the moment it came as `received_at`."""

    def __init__(self, stream):
        super().__init__(daemon=True)
        self.seen = []
        self._stream = stream
        self.start()

    def run(self):
        with self._stream, suppress(ConnectionResetError):
            for line in self._stream:
                # The unit's `release` prints its sentence to the same place.
                if line.startswith(b"{") and line.endswith(b"\n"):
                    self.seen.append(json.loads(line) | {"received_at": time.monotonic()})

    def until(self, wanted, meanwhile=lambda: None):
        """Return the first verdict from now on that is `wanted`."""
        start = len(self.seen)

        def first_wanted():
            return next(filter(wanted, self.seen[start:]), None)

        try:
            return wait_for(first_wanted, "a verdict", meanwhile)
        except AssertionError as error:
            raise AssertionError(f"{error}; the last was {self.seen[-1:]}") from None
