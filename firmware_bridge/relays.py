"""What the deciding loop wants of one device's relays, for that device's thread to carry out."""

import math
import threading
import time
from collections.abc import Callable, Iterable

LAPSE_S = 3.0


class Relays:
    """All are off at first, and go off again unless the wish is renewed. So a hung loop drops every trip."""

    def __init__(
        self,
        numbers: Iterable[int] = (),
        changed: threading.Event | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.off = dict.fromkeys(numbers, False)
        self.changed = changed or threading.Event()  # shared by the devices of a line
        self._clock, self._wanted, self._renewed_at = clock, self.off, -math.inf

    def want(self, states: dict[int, bool]) -> None:
        before, self._wanted, self._renewed_at = self._wanted, states, self._clock()
        if states != before:
            self.changed.set()

    def wanted(self) -> dict[int, bool]:
        return self._wanted if self._clock() - self._renewed_at < LAPSE_S else self.off

    def wait(self, timeout_s: float) -> None:
        self.changed.wait(timeout_s)
        self.changed.clear()
