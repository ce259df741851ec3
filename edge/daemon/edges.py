"""Turning a heartbeat into edges at its board, and seeing that each arrives in time."""

import time

LATEST_S = 1.3  # with the gap between two edges, that is less than the watchdog relay's 3 s
LATE = "its edges are late; give it a quicker line, such as GPIO"

Place = tuple[str, int]


class Edges:
    def __init__(self) -> None:
        self._levels: dict[Place, bool] = {}  # as last read
        self._beats: dict[Place, bool] = {}  # as the last verdict had them
        self._due: dict[Place, float] = {}  # the edges that are on their way
        self._came_late: set[Place] = set()

    def level_for(self, place: Place, beat: bool) -> bool:
        """Return the level to write. An edge is never taken back, or on a slow line two would cancel out."""
        has_changed, self._beats[place] = beat != self._beats.get(place), beat
        if place not in self._levels:
            return beat
        if has_changed:
            self._due.setdefault(place, time.monotonic() + LATEST_S)
        return not self._levels[place] if place in self._due else self._levels[place]

    def pause(self, place: Place) -> None:
        self._due.pop(place, None)
        self._beats.pop(place, None)

    def hear(self, place: Place, level: bool) -> None:
        if level != self._levels.get(place) and time.monotonic() > self._due.pop(place, float("inf")):
            self._came_late.add(place)
        self._levels[place] = level

    def late(self) -> set[Place]:
        """Return those that are overdue, or were since the last call."""
        found, self._came_late = self._came_late, set()
        return found | {place for place, due in self._due.items() if time.monotonic() > due}
