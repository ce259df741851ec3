"""What each relay is to do: the trips first, then the heartbeat and the signals."""

import math
from collections.abc import Sequence

from msgspec import Struct

from edge.errors import UserError, choices
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.plan.output import (
    STALLED,
    STARTING,
    STILL_LIVE,
    STOPPING,
    TESTED,
    UNSWITCHED,
    Output,
    Place,
    Scope,
)
from edge.monitor.power.proof import Proof
from edge.monitor.power.read_backs import ReadBacks
from edge.monitor.power.trips import Trip, Trips
from edge.monitor.stretch import Stretch
from firmware_bridge.readings import Quality
from firmware_bridge.relays import Wish

LONGEST_TEST_S = 60
HEARTBEAT_S = 0.5
WATCHDOG_MAY_OPEN_S = 2.0  # of its 3 s, as the next verdict and its write may take the rest
RELEASE_WITHIN_S = 2.0  # AQ 6201's time for a cut


class Switching(Struct, frozen=True):
    """The decision for every output, by name."""

    wanted: dict[str, bool]
    kept: tuple[str, ...]  # those that are to be left as they are
    relays: dict[str, bool | None]  # as they were read back


class Outputs:
    """Decides whether each output is to be energised, and finds the relays that do not follow.

    The outputs are at rest after a decision that had no alert and no test, and that left every trip energised. No
    timer is running then. So they decide the same again, apart from the heartbeat, until an input or the air changes.
    """

    def __init__(self, trips: Trips, proof: Proof, read_backs: ReadBacks) -> None:
        self.may_power = True
        self.stopping = False
        self._trips = trips
        self._proof = proof
        self._read_backs = read_backs
        self._outputs: dict[str, Output] = {}
        self._scope = Scope(set(), ())
        self._tested_until: dict[Place, float] = {}  # by place, which a new name does not change
        self._wanted: dict[Place, bool] = {}
        self._beat = False  # the heartbeat's level
        self._beat_at = -math.inf
        self._heartbeat_paused = False
        self._heartbeats: list[Output] = []
        self._last = Switching({}, (), {})
        self._at_rest_since = math.inf

    def wake(self) -> None:
        """End their rest. Call it for each input that may concern them."""
        self._at_rest_since = math.inf

    def configure(self, outputs: Sequence[Output], scope: Scope) -> None:
        self._outputs = {output.name: output for output in outputs}
        self._heartbeats = [output for output in outputs if output.role == "heartbeat"]
        self._scope = scope
        self._read_backs.configure(outputs)

    def test(self, now: float, name: str, seconds: float) -> None:
        """Put an output where an alarm or a fault would. So a test can never energise a trip."""
        if name not in self._outputs:
            raise UserError(f"There is no output '{name}'; {choices(name, self._outputs)}")
        if not 0 <= seconds <= LONGEST_TEST_S:
            raise UserError(f"A test lasts at most {LONGEST_TEST_S} s.")
        self._tested_until[self._outputs[name].place] = now + seconds

    def faults(self, now: float) -> list[Alert]:
        """Return a fault for each relay that cannot be read, or is not where it is wanted."""
        faults: list[Alert] = []
        if now >= self._at_rest_since:
            return faults
        troubles = dict(self._read_backs.troubles())
        for trip in self._trips.by_name.values():
            if self._is_release_overdue(now, trip):
                troubles.setdefault(trip.output, "it is still not read back as released")
        for output, trouble in troubles.items():
            # A trip that is seen to be released is safe, and may go on trying to return.
            unsafe = output.role == "trip" and self._read_backs.is_energised(output) is not False
            cause = Cause(Source.OUTPUT, UNSWITCHED, output.name)
            faults.append(Alert(cause, "fault", f"{output.name} cannot be switched: {trouble}", cuts=unsafe))
        return faults

    def release_trips(self, now: float) -> None:
        """Release every trip after a stall. Each must then wait for its hold time."""
        for trip in self._trips.by_name.values():
            trip.wish = Wish.RELEASE
            trip.owes_hold = True
            trip.not_before = now + trip.hold_s
            self._want(trip.output, False, STALLED)

    def decide(self, now: float, alerts: Sequence[Alert], sounding: Sequence[Alert]) -> Switching:
        """Return what every output is to do. `sounding` are the alarms that are not silenced."""
        if not self._outputs:
            return Switching({}, (), {})
        if alerts or not self.may_power or not self._proof.is_all_clear():
            self.wake()
            return self._decide_in_full(now, alerts, sounding)
        if now >= self._at_rest_since:
            return self._decide_at_rest(now)
        self._last = self._decide_in_full(now, alerts, sounding)
        self._at_rest_since = now if self._may_rest(now) else math.inf
        return self._last

    def _may_rest(self, now: float) -> bool:
        is_tested = any(self._is_tested(now, name) for name in self._outputs)
        has_power = all(trip.wish is Wish.ENERGISE for trip in self._trips.by_name.values())
        return has_power and not (is_tested or self.stopping or self._heartbeat_paused)

    def _decide_at_rest(self, now: float) -> Switching:
        wanted = self._last.wanted.copy()
        self._advance_heartbeat(now)
        for output in self._heartbeats:
            self._want(output, self._beat, None)
            wanted[output.name] = self._beat
        return Switching(wanted, (), self._last.relays.copy())

    def _decide_in_full(self, now: float, alerts: Sequence[Alert], sounding: Sequence[Alert]) -> Switching:
        relay_faults = {alert.cause.name: alert for alert in alerts if alert.cause.kind == UNSWITCHED}
        kept = self._decide_trips(now, alerts, relay_faults)
        trips = self._trips.by_name.values()
        self._heartbeat_paused = not all(self._is_known_safe(trip, relay_faults) for trip in trips)
        self._advance_heartbeat(now)
        for name, output in self._outputs.items():
            if output.role == "trip":
                continue
            if output.role == "heartbeat" and self._heartbeat_paused:
                kept.append(name)  # it is not even released, since any edge would close the watchdog relay
            elif override := self._override(now, name):
                shows_test = override is TESTED and output.role in ("sounder", "beacon")
                self._want(output, shows_test, override)
            elif output.role == "heartbeat":
                self._want(output, self._beat, None)
            else:
                self._decide_signal(output, alerts, sounding)
        wanted = {name: self._wanted.get(output.place, False) for name, output in self._outputs.items()}
        return Switching(wanted, tuple(kept), self.relays())

    def relays(self) -> dict[str, bool | None]:
        """Return each relay's state as it was read back. A heartbeat changes too often to be listed."""
        listed = (output for output in self._outputs.values() if output.role != "heartbeat")
        return {output.name: self._read_backs.is_energised(output) for output in listed}

    def quiet_rows(self, stretch: Stretch) -> int:
        """Return in how many rows no relay but the heartbeat changes, given the same alerts and proof."""
        for name, energised in self.relays().items():
            if energised != self._wanted.get(self._outputs[name].place, False):
                return 0
        if any(self._is_tested(stretch.now[0], name) for name in self._outputs):
            return 0
        return self._trips.quiet_rows(stretch)

    def _decide_trips(self, now: float, alerts: Sequence[Alert], relay_faults: dict[str, Alert]) -> list[str]:
        """Decide every trip. Return those that may stay energised, but may not return."""
        dangers = [
            alert
            for alert in alerts
            if alert.cause.source is not Source.OUTPUT or alert.cause.kind == STILL_LIVE
        ]
        may_keep = not self._watchdog_may_be_open(now, relay_faults)
        kept = []
        for name, trip in self._trips.by_name.items():
            override = self._trip_override(now, name, relay_faults.get(name))
            is_on = bool(self._read_backs.is_energised(trip.output))
            why = self._trips.decide(now, trip, dangers, override, is_on, may_keep)
            self._want(trip.output, trip.wish is not Wish.RELEASE, why)
            if why and trip.released_at == -math.inf and why is not override and not _is_part_of_a_start(why):
                self._read_backs.note_held(trip.output, why)
            if trip.wish is Wish.KEEP:
                kept.append(name)
        return kept

    def _advance_heartbeat(self, now: float) -> None:
        """Change its level when that is due, but only while every trip is known to be safe."""
        if not self._heartbeat_paused and now - self._beat_at >= HEARTBEAT_S:
            self._beat = not self._beat
            self._beat_at = now

    def _decide_signal(self, output: Output, alerts: Sequence[Alert], sounding: Sequence[Alert]) -> None:
        """Decide a sounder, a beacon or a fault relay."""
        if output.role == "sounder":
            why = self._first_concerning(output, sounding)
            energised = why is not None
        elif output.role == "beacon":
            why = self._first_concerning(output, [alert for alert in alerts if alert.level != "fault"])
            energised = why is not None
        else:
            why = self._first_concerning(output, [alert for alert in alerts if alert.level == "fault"])
            energised = why is None  # so that a dead gateway shows as a fault too
        self._want(output, energised, why)

    def _first_concerning(self, output: Output, alerts: Sequence[Alert]) -> Alert | None:
        for alert in alerts:
            if self._scope.concerns(alert, output):
                return alert
        return None

    def _trip_override(self, now: float, name: str, relay_fault: Alert | None) -> Alert | None:
        if relay_fault and relay_fault.cuts:
            return relay_fault
        if override := self._override(now, name):
            return override
        return None if self.may_power else STARTING

    def _override(self, now: float, name: str) -> Alert | None:
        if self.stopping:
            return STOPPING
        return TESTED if self._is_tested(now, name) else None

    def _want(self, output: Output, energised: bool, why: Alert | None) -> None:
        if energised != self._wanted.get(output.place, False):
            self._wanted[output.place] = energised
            self._read_backs.expect(output, energised, why)

    def _is_known_safe(self, trip: Trip, relay_faults: dict[str, Alert]) -> bool:
        """Return whether it is read back as released, or may be energised and can be released."""
        is_on = self._read_backs.is_energised(trip.output)
        if is_on is None:
            return False
        may_be_on = trip.wish is not Wish.RELEASE and trip.output.name not in relay_faults
        return not is_on or may_be_on

    def _watchdog_may_be_open(self, now: float, relay_faults: dict[str, Alert]) -> bool:
        """Return whether the watchdog relay may have opened.

        Then the power may be off behind an energised trip, and must not return with the heartbeat.
        """
        has_paused_too_long = self._heartbeat_paused and now - self._beat_at >= WATCHDOG_MAY_OPEN_S
        return any(
            has_paused_too_long or name in relay_faults or self._is_tested(now, name)
            for name, output in self._outputs.items()
            if output.role == "heartbeat"
        )

    def _is_release_overdue(self, now: float, trip: Trip) -> bool:
        """Return whether this run released it too long ago, and it is still read back as energised."""
        if trip.wish is not Wish.RELEASE or trip.released_at == -math.inf:
            return False
        is_on = bool(self._read_backs.is_energised(trip.output))
        return is_on and now - trip.released_at >= RELEASE_WITHIN_S

    def _is_tested(self, now: float, name: str) -> bool:
        return now < self._tested_until.get(self._outputs[name].place, -math.inf)


def _is_part_of_a_start(alert: Alert) -> bool:
    return alert.expected or alert.cause.kind == Quality.WARMING
