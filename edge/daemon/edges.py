"""Whether each edge of a heartbeat really reaches its board. On a busy line, two can cancel out unseen."""

import time

LATEST_S = 1.3  # with the gap between two edges, that is less than the watchdog relay's 3 s
LATE = "its edges are late; give it a quicker line, such as GPIO"

Place = tuple[str, int]


class Edges:
    def __init__(self) -> None:
        self._levels: dict[Place, bool] = {}  # as last read
        self._due: dict[Place, float] = {}
        self._came_late: set[Place] = set()

    def want(self, place: Place, level: bool | None) -> None:
        """A heartbeat that is stopped has no level."""
        if level is None:
            self._due.pop(place, None)
        elif level != self._levels.get(place, level):
            self._due.setdefault(place, time.monotonic() + LATEST_S)

    def hear(self, place: Place, level: bool) -> None:
        if level != self._levels.get(place) and time.monotonic() > self._due.pop(place, float("inf")):
            self._came_late.add(place)
        self._levels[place] = level

    def late(self) -> set[Place]:
        """Return those that are overdue, or were since the last call."""
        found, self._came_late = self._came_late, set()
        return found | {place for place, due in self._due.items() if time.monotonic() > due}
