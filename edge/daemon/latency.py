"""The time from a frame to its verdict, against the budget."""

import math
from collections import deque

from edge.control import LatencyReport

RECENT_FRAMES = 1000
REPORT_EVERY_S = 60


class LatencyStats:
    """Counts the frames and the overruns of the whole run, and keeps the times of the latest frames."""

    def __init__(self) -> None:
        self.budget_ms = 0.0
        self.skipped = 0  # frames that the limits saw, and the model did not
        self._recent: deque[float] = deque(maxlen=RECENT_FRAMES)
        self._frames = self._overruns = 0
        self._worst_ms = 0.0
        self._quiet_until = -math.inf

    def record(self, now: float, milliseconds: float) -> str | None:
        """Count a frame. Return a line for the log, if it is an overrun and none was reported lately."""
        self._recent.append(milliseconds)
        self._frames += 1
        self._worst_ms = max(self._worst_ms, milliseconds)
        if milliseconds <= self.budget_ms:
            return None
        self._overruns += 1
        if now < self._quiet_until:
            return None
        self._quiet_until = now + REPORT_EVERY_S
        return (
            f"latency overrun: {milliseconds:.3g} ms, budget {self.budget_ms:g} ms ({self._overruns} so far)"
        )

    def report(self) -> LatencyReport:
        """Return the figures that the console shows."""
        median_ms, p99_ms = median_and_p99(list(self._recent) or [0.0])
        return LatencyReport(
            self.budget_ms, self._frames, self._overruns, median_ms, p99_ms, self._worst_ms, self.skipped
        )


def median_and_p99(times: list[float]) -> tuple[float, float]:
    """Return the median and the 99th percentile. Each is one of the times, with no interpolation."""
    ordered = sorted(times)
    return ordered[len(ordered) // 2], ordered[len(ordered) * 99 // 100]
