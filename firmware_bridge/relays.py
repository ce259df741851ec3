"""What the deciding loop wants of one device's relays, and how that device's thread carries it out."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

LAPSE_S = 2.5  # sooner than a watchdog relay of 3 s, so that the watchdog never drops out unnoticed
MISSES_FOR_A_FAULT = 3
MISSES_COUNT_FOR_S = 2.0


class Wish(Enum):
    """What the deciding loop wants of one relay."""

    RELEASE = auto()
    KEEP = auto()  # it may stay energised, but if it has let go it must not be energised again
    ENERGISE = auto()


class Board(Protocol):
    """The relays of one device, by number. A call raises an exception if it fails."""

    def read(self, numbers: Sequence[int]) -> dict[int, bool]: ...
    def write(self, number: int, energised: bool) -> None: ...


class ReadBack(NamedTuple):
    """A device's relays as they were read. One that could not be read has only a trouble."""

    energised: Mapping[int, bool]
    troubles: Mapping[int, str]
    device_index: int = 0  # which of the line's devices


class Relays:
    """One device's relays. The deciding loop calls only `want`; unless it does so again soon, all are released."""

    def __init__(
        self, changed: threading.Event | None = None, clock: Callable[[], float] | None = None
    ) -> None:
        self.changed = changed or threading.Event()  # shared by the devices of a line
        self._clock = clock or time.monotonic
        self._wanted: Mapping[int, Wish] = {}
        self._renewed_at = -math.inf
        self._heartbeats: Collection[int] = ()
        self._known: dict[int, bool] = {}  # as last read, and not written since
        self._maybe_on: set[int] = set()  # so that a relay which leaves the config is still released
        self._failed_writes = Counter[int]()
        # By relay: the writes that it did not follow, and the last one's time.
        self._misses: dict[int, tuple[int, float]] = {}

    def want(self, wishes: Mapping[int, Wish], heartbeats: Collection[int] = ()) -> None:
        """Set the wishes, or renew them.

        A heartbeat is not released when the wishes lapse, since any edge would close its watchdog relay.
        """
        now = self._clock()  # first, so that no call lets the line's thread see half of the change
        before = self._wanted
        self._wanted = wishes
        self._renewed_at = now
        self._heartbeats = heartbeats
        if wishes != before:
            self.changed.set()

    def inherit(self, number: int) -> None:
        """Note that an earlier run may have left this relay energised. Call it before the thread starts."""
        self._maybe_on.add(number)

    def wishes(self) -> dict[int, Wish]:
        """Return the wishes in force. A relay that may be on, and that nobody wants, is to be released."""
        wanted = self._wanted
        if self._clock() - self._renewed_at >= LAPSE_S:
            wanted = {number: Wish.KEEP if number in self._heartbeats else Wish.RELEASE for number in wanted}
        return {**wanted, **dict.fromkeys(self._maybe_on - wanted.keys(), Wish.RELEASE)}

    def unconfirmed(self) -> list[int]:
        """Return the relays that have not been read back as they are wanted."""
        allowed = {Wish.RELEASE: (False,), Wish.KEEP: (False, True), Wish.ENERGISE: (True,)}
        return [
            number for number, wish in self.wishes().items() if self._known.get(number) not in allowed[wish]
        ]

    def switch(self, board: Board, device_index: int = 0) -> ReadBack:
        """Write what differs from the wishes, releases first, and read every relay back."""
        try:
            written = self._write(board, Wish.RELEASE) | self._write(board, Wish.ENERGISE)
            self._read(board)
        except Exception:
            self.forget()
            raise
        return ReadBack(dict(self._known), self._stuck(written), device_index)

    def forget(self) -> None:
        """Forget what was read, as after a failure or a new connection."""
        self._known = {}

    def unknown(self, trouble: str, device_index: int = 0) -> ReadBack:
        """Return a read-back in which every relay has this trouble."""
        return ReadBack({}, dict.fromkeys(self.wishes(), trouble), device_index)

    def wait(self, timeout_s: float) -> None:
        """Sleep until a wish changes on this line, or the time is up."""
        self.changed.wait(timeout_s)
        self.changed.clear()

    def _write(self, board: Board, wish: Wish) -> dict[int, bool]:
        """Write the relays that have this wish. One that failed goes last, so that it holds up no other's release."""
        energised = wish is Wish.ENERGISE
        written = {}
        for number in sorted(self.wishes(), key=self._failed_writes.__getitem__):
            # One that was never read is released, but not energised.
            # The wish is fetched afresh, since the last write may have taken long.
            if self._known.get(number, True) != energised and self.wishes().get(number) is wish:
                self._known.pop(number, None)
                if energised:
                    self._maybe_on.add(number)
                self._failed_writes[number] += 1
                board.write(number, energised)
                del self._failed_writes[number]
                written[number] = energised
        return written

    def _read(self, board: Board) -> None:
        self._known = board.read(sorted(self.wishes()))
        self._maybe_on = {number for number, energised in self._known.items() if energised}

    def _stuck(self, written: Mapping[int, bool]) -> dict[int, str]:
        now = self._clock()
        for number, energised in written.items():
            if self._known.get(number, energised) == energised:
                self._misses.pop(number, None)
            else:
                count, _ = self._misses.get(number, (0, now))
                self._misses[number] = count + 1, now
        self._misses = {
            number: (count, at)
            for number, (count, at) in self._misses.items()
            if now - at < MISSES_COUNT_FOR_S
        }
        return {
            number: f"relay {number} does not follow what is written; check the board"
            for number, (count, _) in self._misses.items()
            if count >= MISSES_FOR_A_FAULT
        }
