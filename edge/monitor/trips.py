"""When a trip may be energised. docs/power.md has these rules as a table."""

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.inputs import Plan
from edge.monitor.locks import Locks, is_lock
from edge.monitor.memory import SavedTrip
from edge.monitor.output import Output, Scope
from edge.monitor.proof import MODEL, Proof
from firmware_bridge.relays import Wish


@dataclass
class Trip:
    output: Output
    watched: list[str]  # its channels, and perhaps the model
    hold_s: float
    owes_hold: bool  # gas or a fault was seen since it was last energised
    wish: Wish = Wish.RELEASE
    released_at: float = -math.inf
    not_before: float = -math.inf
    why: Alert | None = None  # the danger, lock or bar that keeps it off
    # The witnesses that kept it off just before a reload, and those among them that were in gas.
    held_off_by: set[str] = field(default_factory=set)
    held_off_by_gas: set[str] = field(default_factory=set)


class Trips:
    def __init__(self, alerts: Alerts, proof: Proof, saved: Mapping[str, SavedTrip]) -> None:
        self.by_name: dict[str, Trip] = {}
        self._alerts, self._locks, self._proof = alerts, Locks(alerts), proof
        self._restored = saved
        self._scope = Scope(set(), ())

    def saved(self) -> dict[str, SavedTrip]:
        return {
            name: SavedTrip(trip.output.board, trip.output.relay, trip.owes_hold)
            for name, trip in self.by_name.items()
        }

    def configure(self, plan: Plan, scope: Scope, changed: Set[str]) -> None:
        """`changed` are the channels that have another sensor or calibration."""
        before, known, self._restored = self.by_name, self._restored or self.saved(), {}
        changed = changed | self._proof.unseen_with_new_limits(plan.channels)
        holds = {channel.name: channel.hold_s for channel in plan.channels}
        self._scope, self.by_name, old_names = scope, {}, {}
        for output in (output for output in plan.outputs if output.role == "trip"):
            names = old_names[output.name] = [
                name
                for name, old in known.items()
                if name == output.name or (old.board, old.relay) == output.place
            ]
            trip = self.by_name[output.name] = Trip(
                output,
                watched=[*sorted(output.channels), *([MODEL] if scope.follows_model(output) else [])],
                hold_s=max(holds[name] for name in output.channels),
                owes_hold=any(known[name].owes_hold for name in names or known),
            )
            for old in before.values():
                self._carry_over(old, trip, changed)
        self._locks.carry_over(old_names)
        self._lock_for_alarms()

    def follow(self) -> None:
        """Lock what the alerts, or the reload just before, call for."""
        self._lock_for_alarms()
        for name, trip in self.by_name.items():
            if trip.held_off_by:
                lost = trip.held_off_by.difference(self._not_ready(trip)) | (
                    trip.held_off_by_gas - self._proof.in_gas
                )
                trip.held_off_by, trip.held_off_by_gas = set(), set()
                if lost:
                    self._locks.lock(name, f"a reload took away what kept it off ({', '.join(sorted(lost))})")

    def lock_all(self, reason: str) -> None:
        for name in self.by_name:
            self._locks.lock(name, reason)

    def decide(
        self,
        now: float,
        trip: Trip,
        alerts: Sequence[Alert],
        override: Alert | None,
        is_on: bool,
        may_keep: bool,
    ) -> Alert | None:
        """Set its wish, and return what releases it. `bar` is any reason from outside the air."""
        own = [alert for alert in alerts if self._scope.concerns(alert, trip.output)]
        danger = self._danger(trip, own)
        for fault in (danger, override):
            if fault and fault.cuts and fault.level == "fault" and not fault.latching:
                trip.not_before = now + trip.hold_s
        why = trip.why = danger or self._locks.on(trip.output.name) or override
        not_ready = self._not_ready(trip)
        was_wanted = trip.wish is not Wish.RELEASE
        # A release that was asked for is carried out before the trip returns.
        if not why and not not_ready and now >= trip.not_before and (was_wanted or not is_on):
            trip.wish, trip.owes_hold = Wish.ENERGISE, False
        elif not why and was_wanted and is_on and may_keep:
            trip.wish = Wish.KEEP
        else:
            trip.wish = Wish.RELEASE
            trip.released_at = now if was_wanted else trip.released_at
            trip.owes_hold |= not all(map(self._proof.is_awaited, not_ready))
            return why or next((alert for alert in own if set(alert.channels) & set(not_ready)), None)
        return None

    def unready(self, alerts: Iterable[Alert]) -> dict[str, list[str]]:
        """Return each trip that `reset` may not bring back, with the witnesses or faults in its way."""
        faults = [alert for alert in alerts if alert.cuts and not alert.latching and not alert.channels]
        found = {
            name: [name for name in trip.watched if not self._proof.has_held(name)]
            + [alert.cause.kind for alert in faults if alert.cause.source is Source.GATEWAY]
            for name, trip in self.by_name.items()
        }
        return {name: in_the_way for name, in_the_way in found.items() if in_the_way}

    def waiting(self) -> dict[str, str]:
        """Return each released trip, with what it waits for."""
        found = {}
        for name, trip in self.by_name.items():
            if trip.wish is Wish.RELEASE:
                waits = " and ".join(map(self._proof.condition_text, self._not_ready(trip)))
                if self._locks.on(name):
                    found[name] = "until someone types reset" + (f", once {waits}" if waits else "")
                elif waits or not trip.why:
                    found[name] = f"until {waits or 'its hold time has passed'}"
                else:
                    found[name] = f"because {trip.why.reason}"
        return found

    def holds_off(self, alert: Alert, name: str) -> bool:
        if is_lock(alert):
            return alert.cause.name == name
        return alert.cuts and self._scope.concerns(alert, self.by_name[name].output)

    def _danger(self, trip: Trip, own: Sequence[Alert]) -> Alert | None:
        if cutting := next((alert for alert in own if alert.cuts), None):
            return cutting
        for name in trip.watched:
            if not self._proof.may_stay(name):
                about = (a for a in own if a.cause.source is Source.SENSOR and a.cause.name == name)
                unproven = Alert(
                    Cause(Source.SENSOR, "inhibited", name), "warning", f"{name} is inhibited", (name,)
                )
                return next(about, unproven)
        return None

    def _not_ready(self, trip: Trip) -> list[str]:
        """Return the witnesses that do not yet let it return."""
        agrees = self._proof.has_held if trip.owes_hold else self._proof.is_clear
        return [name for name in trip.watched if not agrees(name)]

    def _carry_over(self, old: Trip, trip: Trip, changed: Set[str]) -> None:
        """Carry a trip through a reload, which must neither drop it nor bring it back."""
        if old.output.place == trip.output.place:
            trip.wish, trip.released_at, trip.not_before = old.wish, old.released_at, old.not_before
        elif old.output.name != trip.output.name:
            return
        if old.wish is Wish.RELEASE:
            trip.owes_hold |= old.owes_hold
            trip.held_off_by |= set(self._not_ready(old))
            trip.held_off_by_gas = trip.held_off_by & self._proof.in_gas
            if swapped := trip.held_off_by_gas & changed:
                self._locks.lock(trip.output.name, f"a reload changed {min(swapped)} while it was in gas")

    def _lock_for_alarms(self) -> None:
        for alert in [state.alert for state in self._alerts.states.values() if state.alert.cuts]:
            for name, trip in self.by_name.items():
                if (alert.latching or trip.output.manual) and self._scope.concerns(alert, trip.output):
                    self._locks.lock(name, alert.reason)
