"""Trips that wait for `reset`. Each lock is a warning of its own, so it is shown, recorded and saved."""

from collections.abc import Mapping, Sequence

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Cause, Source

LOCKED = "locked"  # the kind of cause that a lock has


def is_lock(alert: Alert) -> bool:
    return alert.cause.source is Source.OUTPUT and alert.cause.kind == LOCKED


class Locks:
    """The trips that wait for `reset`. Each lock is a warning of its own, so it is shown, recorded and saved."""

    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts

    def on(self, trip: str) -> Alert | None:
        """Return the lock on this trip, if it has one."""
        if not self._alerts.states:  # the usual case, which need not build a cause
            return None
        state = self._alerts.states.get(Cause(Source.OUTPUT, LOCKED, trip))
        return state.alert if state else None

    def lock(self, trip: str, reason: str) -> None:
        """Lock the trip. One that is already locked keeps its first reason."""
        if not self.on(trip):
            cause = Cause(Source.OUTPUT, LOCKED, trip)
            text = f"{trip} is locked off, since {reason}"
            self._alerts.raise_latched(Alert(cause, "warning", text, latching=True, needs_reset=True))

    def carry_over(self, old_names: Mapping[str, Sequence[str]]) -> None:
        """Lock each trip that was locked under an old name, so that no new name or relay gets round a lock.

        A trip with no old name is new, and takes on any lock.
        """
        locked = [state.alert.cause for state in self._alerts.states.values() if is_lock(state.alert)]
        for cause in locked:
            successors = [trip for trip, names in old_names.items() if cause.name in names or not names]
            for trip in successors:
                self.lock(trip, f"{cause.name} was locked when the config changed")
            if successors and cause.name not in old_names:
                self._alerts.release([cause])
