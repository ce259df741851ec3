"""The bounded queue through which every other thread reaches the deciding loop."""

import math
import queue
import time
from collections import deque
from typing import Generic, TypeVar

from edge.bell import Bell

T = TypeVar("T")

SIZE = 2048  # when it is full, the line workers wait and their ports buffer
FULL_PAUSE_S = 0.01


class Inbox(Generic[T]):
    """A queue with one reader. The standard Queue would run dozens of lines of Python for a frame.

    Senders that come at the same moment may each pass `SIZE` by one.
    """

    def __init__(self) -> None:
        self._items: deque[T] = deque()
        self._bell = Bell()

    def __len__(self) -> int:
        return len(self._items)

    def put(self, item: T, timeout_s: float = math.inf) -> None:
        """Add the item, once there is room. Raises queue.Full if there is none in time."""
        while len(self._items) >= SIZE:
            if timeout_s <= 0:
                raise queue.Full
            time.sleep(FULL_PAUSE_S)
            timeout_s -= FULL_PAUSE_S
        self._items.append(item)
        self._bell.ring()

    def take(self, timeout_s: float) -> T | None:
        """Return the oldest item, or None if none comes in time."""
        while not self._items:  # a ring may be for an item that was taken without a wait
            if not self._bell.wait(timeout_s):
                return None
        return self._items.popleft()
