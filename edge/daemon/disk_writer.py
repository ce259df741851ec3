"""A thread that writes to the disk, so that the deciding loop never waits for one."""

import threading

from edge.worker import Worker

RETRY_S = 2.0


class DiskWriter:
    """It does a round when it is asked to, and every two seconds. A subclass says what a round is."""

    def __init__(self, name: str) -> None:
        self.worker = Worker(name, self._run)
        self.disk_trouble = ""
        self._changed = threading.Condition()
        self._asked = self._done = 0
        self._closing = False

    def trouble(self) -> str:
        return self.worker.trouble() or self.disk_trouble

    def wait_until_saved(self, timeout_s: float) -> None:
        """Wait until all that was asked so far is written, or the disk has refused it."""
        with self._changed:
            asked = self._asked
            self._changed.wait_for(lambda: self._done >= asked, timeout_s)

    def close(self, timeout_s: float) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self.worker.join(timeout_s)

    def _ask(self) -> None:
        with self._changed:
            self._asked += 1
            self._changed.notify_all()

    def _round(self) -> bool:
        """Write what waits, and say whether there is more to do at once."""
        raise NotImplementedError

    def _finish(self) -> None:
        """Let go of what a round holds open."""

    def _run(self) -> None:
        closing = more = False
        try:
            while not closing:
                with self._changed:
                    self._changed.wait_for(
                        lambda: self._done < self._asked or self._closing, 0.01 if more else RETRY_S
                    )
                    asked, closing = self._asked, self._closing
                self.worker.beat()
                more = self._round()
                self.worker.beat()
                with self._changed:
                    self._done = asked
                    self._changed.notify_all()
        finally:
            self._finish()
