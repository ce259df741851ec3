"""What each relay is to do."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edge.errors import UserError, choices
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.output import UNSWITCHED, Output, Scope
from edge.monitor.read_backs import ReadBacks
from edge.monitor.trips import Trip, Trips
from firmware_bridge.relays import Wish

LONGEST_TEST_S = 60
HEARTBEAT_S = 0.5
WATCHDOG_MAY_OPEN_S = 2.0  # of its 3 s, as the next verdict and its write may take the rest
RELEASE_WITHIN_S = 2.0  # AQ 6201's time for a cut

TESTED = Alert(Cause(Source.OUTPUT, "test"), "warning", "it is being tested")
STOPPING = Alert(Cause(Source.GATEWAY, "stop"), "fault", "the daemon is stopping")
STARTING = Alert(Cause(Source.GATEWAY, "start"), "fault", "the daemon is starting")
STALLED = Alert(Cause(Source.GATEWAY, "stall"), "fault", "the daemon stalled")


class Switching(NamedTuple):
    wanted: dict[str, bool]
    kept: tuple[str, ...]  # those that are to be left as they are


class Outputs:
    def __init__(self, trips: Trips, read_backs: ReadBacks) -> None:
        self.may_power, self.stopping = True, False
        self._trips, self._read_backs = trips, read_backs
        self._outputs: dict[str, Output] = {}
        self._scope = Scope(set(), ())
        self._tested_until: dict[tuple[str, int], float] = {}  # by place, which a new name does not change
        self._wanted: dict[tuple[str, int], bool] = {}
        self._beat, self._beat_at = False, -math.inf
        self._heartbeat_paused = False

    def configure(self, outputs: Sequence[Output], scope: Scope) -> None:
        self._outputs, self._scope = {output.name: output for output in outputs}, scope
        self._read_backs.configure(outputs)

    def test(self, now: float, name: str, seconds: float) -> None:
        """Put an output where an alarm or a fault would. So a test can never energise a trip."""
        if name not in self._outputs:
            raise UserError(f"There is no output '{name}'; {choices(name, self._outputs)}")
        if not 0 <= seconds <= LONGEST_TEST_S:
            raise UserError(f"A test lasts at most {LONGEST_TEST_S} s.")
        self._tested_until[self._outputs[name].place] = now + seconds

    def faults(self, now: float) -> Iterator[Alert]:
        """Yield one for each relay that cannot be read, or is not where it is wanted."""
        troubles = dict(self._read_backs.troubles())
        for trip in self._trips.by_name.values():
            if self._is_overdue(now, trip) and trip.released_at > -math.inf:
                troubles.setdefault(trip.output, "it is still not read back as released")
        for output, trouble in troubles.items():
            # A trip that is seen to be released is safe, and may go on trying to return.
            unsafe = output.role == "trip" and self._read_backs.is_energised(output) is not False
            cause = Cause(Source.OUTPUT, UNSWITCHED, output.name)
            yield Alert(cause, "fault", f"{output.name} cannot be switched: {trouble}", cuts=unsafe)

    def release_trips(self) -> None:
        for trip in self._trips.by_name.values():
            trip.wish, trip.owes_hold = Wish.RELEASE, True
            self._want(trip.output, False, STALLED)

    def decide(self, now: float, alerts: Sequence[Alert], sounding: Sequence[Alert]) -> Switching:
        if not self._outputs:
            return Switching({}, ())
        unswitched = {alert.cause.name: alert for alert in alerts if alert.cause.kind == UNSWITCHED}
        kept = self._decide_trips(now, alerts, unswitched)
        self._heartbeat_paused = not all(
            self._is_known_safe(trip, unswitched) for trip in self._trips.by_name.values()
        )
        if not self._heartbeat_paused and now - self._beat_at >= HEARTBEAT_S:
            self._beat, self._beat_at = not self._beat, now
        for name, output in self._outputs.items():
            if output.role == "trip":
                continue
            if output.role == "heartbeat" and self._heartbeat_paused:
                kept.append(name)  # it is not even released, since any edge would close the watchdog relay
            elif override := self._override(now, name):
                self._want(output, override is TESTED and output.role in ("sounder", "beacon"), override)
            elif output.role == "heartbeat":
                self._want(output, self._beat, None)
            else:
                why = self._signalled(output, alerts, sounding)
                self._want(output, bool(why) != (output.role == "fault"), why)
        wanted = {name: self._wanted.get(output.place, False) for name, output in self._outputs.items()}
        return Switching(wanted, tuple(kept))

    def relays(self) -> dict[str, bool | None]:
        """Return each relay's state as it was read back. A heartbeat changes too often to be listed."""
        listed = (output for output in self._outputs.values() if output.role != "heartbeat")
        return {output.name: self._read_backs.is_energised(output) for output in listed}

    def _signalled(self, output: Output, alerts: Sequence[Alert], sounding: Sequence[Alert]) -> Alert | None:
        """Return the first alert that a sounder, beacon or fault relay is to show."""
        if output.role == "sounder":
            shown = iter(sounding)
        else:
            shown = (alert for alert in alerts if (alert.level == "fault") == (output.role == "fault"))
        return next((alert for alert in shown if self._scope.concerns(alert, output)), None)

    def _decide_trips(self, now: float, alerts: Sequence[Alert], unswitched: dict[str, Alert]) -> list[str]:
        """Return those that may stay energised, but not return."""
        of_the_air = [alert for alert in alerts if alert.cause.source is not Source.OUTPUT]
        may_keep = not self._watchdog_may_be_open(now, unswitched)
        for name, trip in self._trips.by_name.items():
            relay_fault = unswitched.get(name)
            override = (
                relay_fault
                if relay_fault and relay_fault.cuts
                else self._override(now, name) or (None if self.may_power else STARTING)
            )
            is_on = bool(self._read_backs.is_energised(trip.output))
            why = self._trips.decide(now, trip, of_the_air, override, is_on, may_keep)
            self._want(trip.output, trip.wish is not Wish.RELEASE, why)
        return [name for name, trip in self._trips.by_name.items() if trip.wish is Wish.KEEP]

    def _override(self, now: float, name: str) -> Alert | None:
        if self.stopping:
            return STOPPING
        return TESTED if self._is_tested(now, name) else None

    def _want(self, output: Output, energised: bool, why: Alert | None) -> None:
        if energised != self._wanted.get(output.place, False):
            self._wanted[output.place] = energised
            self._read_backs.expect(output, energised, why)

    def _is_known_safe(self, trip: Trip, unswitched: dict[str, Alert]) -> bool:
        """Whether it is read back as released, or may be energised and can be released."""
        is_on = self._read_backs.is_energised(trip.output)
        may_be_on = trip.wish is not Wish.RELEASE and trip.output.name not in unswitched
        return is_on is False or (is_on is True and may_be_on)

    def _watchdog_may_be_open(self, now: float, unswitched: dict[str, Alert]) -> bool:
        """Then the power may be off behind an energised trip, and must not return with the heartbeat."""
        paused = self._heartbeat_paused and now - self._beat_at >= WATCHDOG_MAY_OPEN_S
        return any(
            paused or name in unswitched or self._is_tested(now, name)
            for name, output in self._outputs.items()
            if output.role == "heartbeat"
        )

    def _is_overdue(self, now: float, trip: Trip) -> bool:
        is_on = self._read_backs.is_energised(trip.output)
        return bool(is_on) and trip.wish is Wish.RELEASE and now - trip.released_at >= RELEASE_WITHIN_S

    def _is_tested(self, now: float, name: str) -> bool:
        return now < self._tested_until.get(self._outputs[name].place, -math.inf)
