"""The thread that stops and starts links, in the order asked, so that the deciding loop never waits for one."""

import queue
from collections import deque

from edge.surface.link import Link
from edge.worker import Worker

PATIENCE_S = 15.0  # for one link, which stops within about a second
CLOSE_WAIT_S = 5.0


class Switcher:
    def __init__(self) -> None:
        self.worker = Worker("link switcher", self._run, PATIENCE_S)
        self._asked: queue.SimpleQueue[tuple[list[Link], list[Link]] | None] = queue.SimpleQueue()
        # These outlive a failure of the job, which then goes on where it was.
        self._to_stop: deque[Link] = deque()
        self._to_start: deque[Link] = deque()

    def switch(self, old: list[Link], new: list[Link]) -> None:
        self._asked.put((old, new))
        if not self.worker.is_running():
            self.worker.start()

    def close(self) -> None:
        """Finish what was asked, unless a link hangs."""
        self._asked.put(None)
        self.worker.join(CLOSE_WAIT_S)

    def _run(self) -> None:
        while True:
            self._carry_out()
            self.worker.rest()
            if (asked := self._asked.get()) is None:
                return
            self._to_stop, self._to_start = deque(asked[0]), deque(asked[1])

    def _carry_out(self) -> None:
        while self._to_stop:
            self.worker.beat()
            self._to_stop.popleft().stop()  # tried once, so that a failure cannot keep the new links out
        while self._to_start:
            self.worker.beat()
            self._to_start[0].start()  # tried until it works
            self._to_start.popleft()
