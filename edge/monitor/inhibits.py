"""Channels that are set aside for maintenance."""

from edge.errors import UserError
from edge.monitor.events import Details, Event
from edge.monitor.inputs import Inhibit

LONGEST_INHIBIT_S = 8 * 3600


class Inhibits:
    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._until: dict[str, float] = {}

    def begin(self, now: float, order: Inhibit) -> None:
        name, seconds, by = order
        if not 0 <= seconds <= LONGEST_INHIBIT_S:
            raise UserError(f"An inhibit lasts at most {LONGEST_INHIBIT_S // 60} minutes.")
        if seconds:
            self._until[name] = now + seconds
            text = f"{name} inhibited for {seconds:g} s"
            self._events.append(Event("inhibit", text, (name,), by, Details(seconds=seconds)))
        else:
            self._until.pop(name, None)
            self._events.append(Event("inhibit", f"{name} inhibit ended by hand", (name,), by))

    def seconds_left(self, now: float) -> dict[str, float]:
        """End those that have run out, and return the rest."""
        for name in [name for name, until in self._until.items() if until <= now]:
            del self._until[name]
            self._events.append(Event("inhibit", f"{name} inhibit expired", (name,)))
        return {name: until - now for name, until in self._until.items()}
