"""What is known, from outside, of one run of the daemon."""

from typing import NamedTuple

# Methane. Clean air is below the restore level, yet too far from zero for a fall to it to latch.
CLEAN, WARNING, ALARM = 0.6, 1.2, 2.0


class Frame(NamedTuple):
    number: int
    sent_at: float  # by this machine's monotonic clock, as every `at` is
    methane: float


class DaemonRun(NamedTuple):
    frames: list[Frame]
    verdicts: list[dict]
    ended_at: float


def frame_number(verdict):
    """Return the number of the frame that the verdict shows, or 0."""
    return int(verdict["channels"]["frame"]["value"] or 0)
