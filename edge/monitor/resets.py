"""What `reset` may release, and why it is refused."""

from collections.abc import Sequence

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert
from edge.monitor.proof import Proof
from edge.monitor.trips import Trips


class Resets:
    """Each answer is as of the last verdict. `faults` are the gateway's own."""

    def __init__(self, alerts: Alerts, proof: Proof, trips: Trips) -> None:
        self._alerts, self._proof, self._trips = alerts, proof, trips

    def releasable(self, faults: Sequence[Alert]) -> list[Alert]:
        if not (latched := self._alerts.latched()):
            return []
        unready = self._trips.unready(faults)
        return [
            alert
            for alert in latched
            if all(map(self._proof.has_held, self._proof.watched_for(alert)))
            and not any(self._trips.holds_off(alert, name) for name in unready)
        ]

    def refusal(self, faults: Sequence[Alert]) -> str:
        """Say why nothing can be released, or return nothing if there is nothing to refuse."""
        latching = [state.alert for state in self._alerts.states.values() if state.alert.latching]
        unready = self._trips.unready(faults)
        in_the_way = {name for names in unready.values() for name in names}
        in_the_way.update(name for alert in latching for name in self._proof.watched_for(alert))
        waits = " and ".join(
            self._proof.condition_text(n) for n in sorted(in_the_way) if not self._proof.has_held(n)
        )
        if latching:
            return f"Reset is refused until {waits or 'the cause has gone'}."
        if unready.keys() & self._trips.waiting().keys():
            return f"Reset is refused, and nothing is locked. The power returns by itself once {waits}."
        return ""
