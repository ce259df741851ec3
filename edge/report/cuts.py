"""The times for which a trip was off, or should have been."""

from collections.abc import Iterable

from edge.journal.records import StoredEvent
from edge.monitor.causes import Cause, Source
from edge.monitor.plan.output import (
    LET_GO,
    REMOVED,
    RESTARTED,
    STALLED,
    STARTING,
    STILL_LIVE,
    STOPPING,
    TESTED,
    UNSWITCHED,
)
from edge.report.episodes import Episodes
from edge.report.records import Episode

CUTS = ("alarm_cut", "fault_cut", "test_cut")
STOPS = ("start", "stop", "crash", "reload")
# The causes that have no alert of their own, each with its kind of episode and its words.
OVERRIDES = {
    TESTED.cause: ("test_cut", "the trip was being tested"),
    STARTING.cause: ("start", "the daemon started, and the power was not yet on"),
    STOPPING.cause: ("stop", "the daemon was stopped"),
    RESTARTED.cause: ("crash", "the daemon was not running"),
    REMOVED.cause: ("reload", "the trip left the config"),
    STALLED.cause: ("fault_cut", "the daemon stalled"),
    LET_GO.cause: ("fault_cut", "the relay board lost power, or the daemon stalled"),
}


class Cuts:
    """Follows each trip. `energised` are those that were on before the first event."""

    def __init__(self, episodes: Episodes, energised: Iterable[str]) -> None:
        self._episodes = episodes
        self._energised = set(energised)
        self._trips: list[str] = []  # of the latest config
        self._feedbacks: dict[str, str] = {}  # likewise
        self._trips_of_run: set[str] = set()
        self._alerts: dict[Cause, Episode] = {}  # the latest of each cause, since a relay may move after it

    def start(self) -> None:
        self._trips, self._trips_of_run = [], set()

    def configure(self, event: StoredEvent, *, is_start: bool) -> None:
        self._trips, self._feedbacks = event.data.trips, event.data.feedbacks
        self._trips_of_run.update(self._trips)
        for key, cut in self._episodes.running(*CUTS, *STOPS).items():
            if cut.output not in self._trips:
                self._episodes.end(key, "unknown")
        for trip in self._trips if is_start else ():
            if trip not in self._energised and not self.of(trip):
                self._begin(trip, event, STARTING.cause)

    def stop(self, event: StoredEvent) -> None:
        """Take the daemon's stop, by which every trip should have been read back as off."""
        for trip in self._trips:
            if trip in self._energised and not self.of(trip):
                _stay_on(self._begin(trip, event, STOPPING.cause), f"{trip} was not read back as off")

    def of(self, trip: str) -> Episode | None:
        """Return the trip's running episode."""
        return self._episodes.get(("trip", trip))

    def follow_alert(self, cause: Cause, alert: Episode, event: StoredEvent) -> None:
        """Take an alert that was just raised. It may show that a cut did not happen."""
        self._alerts[cause] = alert
        for cut in self._episodes.running(*CUTS).values():
            # A fault's event follows that of the trip it holds.
            if (cut.cause, cut.start) == (cause, alert.start):
                self._explain(cut, cause)
        if cause.kind == STILL_LIVE:
            for cut in self._episodes.running(*CUTS, *STOPS).values():
                if self._feedbacks.get(cut.output) == cause.name:
                    _stay_on(cut, event.text)
        elif cause.kind == UNSWITCHED and cause.name in self._trips and cause.name in self._energised:
            # No event has the cause of this cut until the relay moves. An alarm that stands is the likely one.
            alarms = [each.cause for each in self._episodes.running("alarm").values()]
            cut = self.of(cause.name) or self._begin(cause.name, event, alarms[-1] if alarms else cause)
            _stay_on(cut, event.text)

    def switch(self, event: StoredEvent) -> None:
        """Take a relay's change, or the news that an alert holds off a trip that was off already."""
        trip, cause = event.data.output, event.data.cause
        cut, was_on = self.of(trip), trip in self._energised
        if event.data.energised:
            self._energised.add(trip)
            if cut:
                self._episodes.end(("trip", trip))
            return
        self._energised.discard(trip)
        if trip not in self._trips_of_run:
            return
        is_cut = self._kind_and_reason(cause)[0] in CUTS
        if cut and was_on and cut.stayed_on:
            cut.off_time = event.time
            if is_cut and cut.kind in CUTS:
                self._explain(cut, cause)
        if cut and is_cut and cut.kind in STOPS:
            self._episodes.end(("trip", trip), "cut")
        if not self.of(trip):
            self._begin(trip, event, cause)
            if trip not in self._trips:
                self._episodes.end(("trip", trip), "unknown")

    def _begin(self, trip: str, event: StoredEvent, cause: Cause | None) -> Episode:
        cut = self._episodes.begin(("trip", trip), "", event)
        cut.output = trip
        self._explain(cut, cause)
        for alarm in self._episodes.running("alarm").values():
            if alarm.cause == Cause(Source.OUTPUT, STILL_LIVE, self._feedbacks.get(trip, "")):
                _stay_on(cut, alarm.reason)
        return cut

    def _explain(self, cut: Episode, cause: Cause | None) -> None:
        cut.cause = cause
        cut.kind, cut.reason = self._kind_and_reason(cause)
        if cause in self._alerts:
            cut.channels = self._alerts[cause].channels

    def _kind_and_reason(self, cause: Cause | None) -> tuple[str, str]:
        if cause is None:
            return "fault_cut", "the journal does not say why"
        if cause in OVERRIDES:
            return OVERRIDES[cause]
        alert = self._alerts.get(cause)
        is_alarm = cause.source is Source.LIMIT or (alert and alert.kind == "alarm")
        reason = alert.reason if alert else f"{cause.name or cause.source}: {cause.kind.replace('_', ' ')}"
        return "alarm_cut" if is_alarm else "fault_cut", reason


def _stay_on(cut: Episode, why: str) -> None:
    cut.stayed_on, cut.why_on = True, cut.why_on or why
