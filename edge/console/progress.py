"""A line that shows how far long work has come, and that is erased when the work ends."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from edge.console.terminal import Terminal

DELAY_S = 1.0  # quicker work shows nothing
INTERVAL_S = 0.25
T = TypeVar("T")


class Progress:
    """The progress of reading the journal. `beside_output` says that the command writes while it reads."""

    def __init__(
        self, terminal: Terminal, *, beside_output: bool = False, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._terminal = terminal
        self._is_visible = terminal.has_room_for_status(beside_output=beside_output)
        self._clock = clock
        self._began = clock()
        self._due = self._began + DELAY_S
        self._done = 0
        self._total = 0

    def count(self, items: Iterable[T], total: int) -> Iterator[T]:
        """Yield the items, and count them for the next `tick`."""
        self._total = total
        for self._done, item in enumerate(items):
            yield item

    def tick(self) -> None:
        """Bring the line up to date if that is due. Raises Cancelled after Ctrl-C on a serial port."""
        now = self._clock()
        if now < self._due:
            return
        self._due = now + INTERVAL_S
        self._terminal.stop_on_ctrl_c()
        if not self._is_visible:
            return
        share = f"{min(self._done / self._total, 1):.0%}" if self._total else f"{now - self._began:.0f} s"
        self._terminal.show_status(f"Reading the journal: {share}. Ctrl-C stops it.")

    def erase(self) -> None:
        self._terminal.show_status("")
