"""Frame-to-verdict times, against the budget."""

from collections import deque

from edge.control import LatencyReport

RECENT_FRAMES = 1000
REPORT_EVERY_S = 60


class LatencyStats:
    def __init__(self) -> None:
        self.budget_ms = 0.0
        self.skipped = 0  # frames that the limits saw, and the model did not
        self._recent: deque[float] = deque(maxlen=RECENT_FRAMES)
        self._frames = self._overruns = 0
        self._worst_ms = 0.0
        self._quiet_until = float("-inf")

    def record(self, now: float, milliseconds: float) -> str | None:
        """Returns a line for the log, if this is an overrun and none was reported lately."""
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
        recent = sorted(self._recent) or [0.0]
        median, p99 = recent[len(recent) // 2], recent[len(recent) * 99 // 100]
        return LatencyReport(
            self.budget_ms, self._frames, self._overruns, median, p99, self._worst_ms, self.skipped
        )
