"""Faults as the journal hears of them: once when each begins, and once when it has stayed away."""

from collections.abc import Iterable

from edge.monitor.causes import Alert, Cause
from edge.monitor.events import Details, Event

SETTLES_S = 5.0  # a fault that comes and goes faster than this is one event


class FaultLog:
    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._last_seen: dict[Cause, tuple[Alert, float]] = {}
        self._began_at: dict[Cause, float] = {}

    def follow(self, now: float, alerts: Iterable[Alert]) -> None:
        for alert in alerts:
            if alert.level == "fault" and not alert.expected:
                if alert.cause not in self._last_seen:
                    self._began_at[alert.cause] = now
                    self._events.append(
                        Event("fault", alert.reason, alert.channels, data=Details(alert.cause))
                    )
                self._last_seen[alert.cause] = alert, now
        for cause, (fault, seen_at) in list(self._last_seen.items()):
            if now - seen_at >= SETTLES_S:
                del self._last_seen[cause]
                seconds = round(seen_at - self._began_at.pop(cause), 1)
                text = f"fault cleared after {seconds:g} s: {fault.reason}"
                self._events.append(
                    Event("clear", text, fault.channels, data=Details(cause, seconds=seconds))
                )
