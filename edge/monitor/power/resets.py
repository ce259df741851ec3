"""What `reset` may release, and why it is refused."""

from collections.abc import Sequence

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Source
from edge.monitor.power.proof import Proof
from edge.monitor.power.trips import Trips


class Resets:
    """The rules of `reset`. Each answer is as of the last verdict, and `faults` are the gateway's own."""

    def __init__(self, alerts: Alerts, proof: Proof, trips: Trips) -> None:
        self._alerts = alerts
        self._proof = proof
        self._trips = trips

    def releasable(self, faults: Sequence[Alert]) -> list[Alert]:
        """Return the latched alerts and locks that `reset` may end now.

        An alert's own channels must have read good for their hold time. So must those of each trip that it keeps off.
        """
        latched = self._alerts.latched()
        if not latched:
            return []
        blocked_trips = self._blocked_trips(faults)
        found = []
        for alert in latched:
            has_held = all(map(self._proof.has_held, self._proof.watched_for(alert)))
            if has_held and not any(self._trips.holds_off(alert, trip) for trip in blocked_trips):
                found.append(alert)
        return found

    def refusal(self, faults: Sequence[Alert]) -> str:
        """Return why nothing can be released, or an empty text if there is nothing to refuse."""
        # These include the alerts that will latch, but whose cause has not yet gone.
        latching = [state.alert for state in self._alerts.states.values() if state.alert.latching]
        blocked_trips = self._blocked_trips(faults)
        in_the_way: set[str] = set()
        for names in blocked_trips.values():
            in_the_way.update(names)
        for alert in latching:
            in_the_way.update(self._proof.watched_for(alert))
        waits = self._proof.conditions_text(
            name for name in sorted(in_the_way) if not self._proof.has_held(name)
        )
        if latching:
            return f"Reset is refused until {waits or 'the cause has gone'}."
        if blocked_trips.keys() & self._trips.waiting().keys():
            return f"Reset is refused, because nothing is locked. The power returns by itself once {waits}."
        return ""

    def _blocked_trips(self, faults: Sequence[Alert]) -> dict[str, list[str]]:
        """Return each trip that `reset` may not bring back, with the channels and kinds of fault in its way."""
        fault_kinds = [fault.cause.kind for fault in faults if _blocks_every_trip(fault)]
        blocked = {}
        for name, trip in self._trips.by_name.items():
            not_held = [watched for watched in trip.watched if not self._proof.has_held(watched)]
            if trip.output.feedback in self._proof.in_gas:  # its power has not gone off
                not_held.append(trip.output.feedback)
            if in_the_way := not_held + fault_kinds:
                blocked[name] = in_the_way
        return blocked


def _blocks_every_trip(fault: Alert) -> bool:
    return fault.cause.source is Source.GATEWAY and fault.cuts and not fault.latching and not fault.channels
