"""Topics that the broker's access list refuses. Some brokers hang up as they refuse, so this outlives a connection."""

import time

REFUSED_WAIT_S = 30.0


class Refusals:
    def __init__(self) -> None:
        self.trouble = ""
        self._refused: dict[str, tuple[str, float]] = {}  # by topic: why, and when

    def note(self, topic: str, why: str) -> None:
        """With no reason, the topic was accepted."""
        if why:
            self._refused[topic] = why, time.monotonic()
        elif not self._refused.pop(topic, None):
            return
        listed = ", ".join(f"{name} ({reason})" for name, (reason, _) in self._refused.items())
        self.trouble = listed and f"the broker refuses {listed}; check its access list"

    def allow(self, topic: str) -> bool:
        return topic not in self._refused or time.monotonic() - self._refused[topic][1] >= REFUSED_WAIT_S
