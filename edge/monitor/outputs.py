"""What each relay is to do."""

import math
from collections.abc import Iterator, Sequence

from edge.errors import UserError, choices
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.output import UNSWITCHED, Output, Scope
from edge.monitor.read_backs import ReadBacks
from edge.monitor.trips import Trip, Trips
from firmware_bridge.relays import Wish

LONGEST_TEST_S = 60
HEARTBEAT_S = 0.5
RELEASE_WITHIN_S = 2.0  # AQ 6201's time for a cut

TESTED = Alert(Cause(Source.OUTPUT, "test"), "warning", "it is being tested")
STOPPING = Alert(Cause(Source.GATEWAY, "stop"), "fault", "the daemon is stopping")
STARTING = Alert(Cause(Source.GATEWAY, "start"), "fault", "the daemon is starting")
NO_HEARTBEAT = Alert(Cause(Source.OUTPUT, "heartbeat"), "fault", "the heartbeat stopped")


class Outputs:
    def __init__(self, trips: Trips, read_backs: ReadBacks) -> None:
        self.may_power, self.stopping = True, False
        self._trips, self._read_backs = trips, read_backs
        self._outputs: dict[str, Output] = {}
        self._scope = Scope(set(), ())
        self._tested_until: dict[str, float] = {}
        self._wanted: dict[str, bool] = {}
        self._beat, self._beat_at = False, -math.inf
        self._withheld_since = math.inf

    def configure(self, outputs: Sequence[Output], scope: Scope) -> None:
        self._outputs, self._scope = {output.name: output for output in outputs}, scope
        self._read_backs.configure(outputs)

    def test(self, now: float, name: str, seconds: float) -> None:
        """Put an output where an alarm or a fault would. So a test can never energise a trip."""
        if name not in self._outputs:
            raise UserError(f"There is no output '{name}'; {choices(name, self._outputs)}")
        if not 0 <= seconds <= LONGEST_TEST_S:
            raise UserError(f"A test lasts at most {LONGEST_TEST_S} s.")
        self._tested_until[name] = now + seconds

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

    def decide(self, now: float, alerts: Sequence[Alert], sounding: Sequence[Alert]) -> dict[str, Wish]:
        if not self._outputs:
            return {}
        unswitched = {alert.cause.name: alert for alert in alerts if alert.cause.kind == UNSWITCHED}
        others = [alert for alert in alerts if alert.cause.source is not Source.OUTPUT]
        beats = self._follow_heartbeat(now, unswitched)
        may_keep = not self._watchdog_may_be_open(now, unswitched)
        wishes = {}
        for name, output in self._outputs.items():
            bar = STOPPING if self.stopping else TESTED if self._is_tested(now, name) else None
            if trip := self._trips.by_name.get(name):
                jam = unswitched.get(name)
                bar = (jam if jam and jam.cuts else bar) or (None if self.may_power else STARTING)
                is_on = bool(self._read_backs.is_energised(output))
                why = self._trips.decide(now, trip, others, bar, is_on, may_keep)
                wish, why = (
                    trip.wish,
                    why or (None if may_keep or trip.wish is Wish.ENERGISE else NO_HEARTBEAT),
                )
            elif bar:
                signals = bar is TESTED and output.role in ("sounder", "beacon")
                wish, why = Wish.ENERGISE if signals else Wish.RELEASE, bar
            elif output.role == "heartbeat":
                # Stopped, it stays where it is: one more edge would hold the watchdog for 3 s more.
                wish, why = Wish.RELEASE if not self._beat else Wish.ENERGISE if beats else Wish.KEEP, None
            else:
                why = self._signalled(output, alerts, sounding)
                wish = Wish.ENERGISE if bool(why) != (output.role == "fault") else Wish.RELEASE
            wishes[name], wanted = wish, wish is not Wish.RELEASE
            if wanted != self._wanted.get(name, False):
                self._wanted[name] = wanted
                self._read_backs.expect(output, wanted, why)
        return wishes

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

    def _follow_heartbeat(self, now: float, unswitched: dict[str, Alert]) -> bool:
        """Beat only while each trip is known to be where it may be, and say whether that is so."""
        for name, trip in self._trips.by_name.items():
            unknown = self._read_backs.is_energised(trip.output) is None
            if unknown or self._is_overdue(now, trip) or (name in unswitched and unswitched[name].cuts):
                self._withheld_since = min(self._withheld_since, now)
                return False
        self._withheld_since = math.inf
        if now - self._beat_at >= HEARTBEAT_S:
            self._beat, self._beat_at = not self._beat, now
        return True

    def _watchdog_may_be_open(self, now: float, unswitched: dict[str, Alert]) -> bool:
        """Then the power may be off behind an energised trip, and must not return with the heartbeat."""
        return any(
            now - self._withheld_since >= HEARTBEAT_S or name in unswitched or self._is_tested(now, name)
            for name, output in self._outputs.items()
            if output.role == "heartbeat"
        )

    def _is_overdue(self, now: float, trip: Trip) -> bool:
        is_on = self._read_backs.is_energised(trip.output)
        return bool(is_on) and trip.wish is Wish.RELEASE and now - trip.released_at >= RELEASE_WITHIN_S

    def _is_tested(self, now: float, name: str) -> bool:
        return now < self._tested_until.get(name, -math.inf)
