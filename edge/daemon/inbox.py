"""The bounded queue through which every other thread reaches the deciding loop."""

import math
import queue
import time
from typing import Generic, TypeVar

T = TypeVar("T")

SIZE = 2048  # when it is full, the line workers wait and their ports buffer
FULL_PAUSE_S = 0.01


class Inbox(Generic[T]):
    """A queue with one reader. It is built on SimpleQueue, since Queue runs dozens of lines of Python for a frame.

    Senders that come at the same moment may each pass `SIZE` by one.
    """

    def __init__(self) -> None:
        self._queue: queue.SimpleQueue[T] = queue.SimpleQueue()

    def __len__(self) -> int:
        return self._queue.qsize()

    def put(self, mail: T, timeout_s: float = math.inf) -> None:
        """Add the mail, once there is room. Raises queue.Full if there is none in time."""
        while self._queue.qsize() >= SIZE:
            if timeout_s <= 0:
                raise queue.Full
            time.sleep(FULL_PAUSE_S)
            timeout_s -= FULL_PAUSE_S
        self._queue.put(mail)

    def take(self, timeout_s: float) -> T | None:
        """Return the oldest mail, or None if none comes in time."""
        try:
            return self._queue.get(timeout=timeout_s)
        except queue.Empty:
            return None
