"""Which of a node's frames are new. A modem may repeat a frame, or deliver one late."""

from collections import deque
from typing import NamedTuple

SEQUENCES = 2**32
REMEMBERED_FRAMES = 64
REMEMBERED_BOOTS = 8


class Stamp(NamedTuple):
    """A frame's place in all that its node has sent."""

    boot: int
    sequence: int

    def lead_over(self, other: "Stamp") -> int:
        """Return by how many frames it is later in the same boot, or else 0."""
        step = (self.sequence - other.sequence) % SEQUENCES
        return step if self.boot == other.boot and step < SEQUENCES // 2 else 0


class Fresh(NamedTuple):
    """What happened between a new frame and the one before it."""

    lost_frames: int = 0
    rebooted: bool = False


class NodeSequence:
    """Remembers one node's latest frames and boots."""

    def __init__(self, stale_s: float) -> None:
        self._stale_s = stale_s
        self._fresh_at = 0.0
        self._taken: deque[Stamp] = deque(maxlen=REMEMBERED_FRAMES)
        self._boots: deque[int] = deque(maxlen=REMEMBERED_BOOTS)
        self._refused: Stamp | None = None

    def accept(self, stamp: Stamp, now: float) -> Fresh | None:
        """Note a frame's arrival. Return None unless it is known to be new."""
        if not self._taken:  # it may be the last frame of a dead node, sent again
            self._take(stamp, now)
            return None
        if stamp in self._taken:
            return None
        if lead := stamp.lead_over(self._taken[-1]):
            fresh = Fresh(lost_frames=lead - 1)
        elif stamp.boot not in self._boots or self._has_started_again(stamp, now):
            fresh = Fresh(rebooted=True)
        else:
            self._refused = stamp
            return None
        self._take(stamp, now)
        return fresh

    def _has_started_again(self, stamp: Stamp, now: float) -> bool:
        """Tell a spare board with a boot number that we know: it counts on, and the old one is silent."""
        counts_on = self._refused is not None and stamp.lead_over(self._refused) > 0
        return counts_on and now - self._fresh_at > self._stale_s

    def _take(self, stamp: Stamp, now: float) -> None:
        self._taken.append(stamp)
        if stamp.boot not in self._boots:
            self._boots.append(stamp.boot)
        self._fresh_at = now
        self._refused = None
