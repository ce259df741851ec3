"""A period's alerts, power cuts, inhibits, tests and notes, from the data of the journal's events."""

from collections.abc import Hashable, Iterable

from edge.journal.records import Span, StoredEvent
from edge.monitor.causes import Cause, Source
from edge.monitor.plan.output import STILL_LIVE, TESTED, UNSWITCHED
from edge.report.cuts import CUTS, Cuts
from edge.report.episodes import Episodes
from edge.report.peaks import is_low, rises_with
from edge.report.records import CheckUp, Episode, LimitChange, Note
from firmware_bridge.readings import Quality

ALERTS = ("alarm", "warning", "fault")
UNWRITTEN_S = 60.0  # a running daemon has written its readings within this time
RELAY_SETTLES_S = 5.0  # so long after a relay's test, its fault still belongs to that test


class Happenings:
    """Follows the events in their order. `recorded` are the times of the period that have readings."""

    def __init__(self, span: Span, recorded: list[Span], energised: Iterable[str]) -> None:
        self.tests: list[CheckUp] = []
        self.notes: list[Note] = []
        self.limit_changes: list[LimitChange] = []
        self._span = span
        self._recorded = recorded
        self._episodes = Episodes(span)
        self._last: StoredEvent | None = None
        self._start: StoredEvent | None = None
        self._config: StoredEvent | None = None  # the latest
        self._cuts = Cuts(self._episodes, energised)
        self._relay_tests: dict[str, tuple[CheckUp, float]] = {}  # by output, with its last uptime
        self._not_restored: set[Hashable] = set()  # alerts of the last run, until this one raises them again

    def take(self, event: StoredEvent) -> None:
        """Follow the next event."""
        if self._not_restored and not _is_with(event, self._start):
            self._lose_alerts()
        self._follow_time(event)
        self._last = event
        match event.kind:
            case "start":
                self._start = event
                self._cuts.start()
                self._relay_tests = {}
                self._not_restored = set(self._episodes.running(*ALERTS))
            case "stop":
                self._cuts.stop(event)
                self._end_run()
            case "setting" if event.data.limits:
                self._configure(event)
            case "alarm" | "warning" | "fault":
                self._raise(event)
            case "clear":
                self._clear(event)
            case "output" | "held":
                self._cuts.switch(event)
                if event.data.cause == TESTED.cause:
                    self._judge_relay(event.data.output, event, passed=True)
            case "inhibit" | "peak":
                self._inhibit(event)
            case "ack" | "silence" | "reset":
                self._answer(event)
            case "calibration" | "bump" | "test":
                self._test(event)

    def finish(self) -> list[Episode]:
        """Return the episodes that touched the period."""
        self._lose_alerts()
        last_record = self._last_record(self._span.end)
        if last_record < self._span.end - UNWRITTEN_S:
            self._episodes.pass_to(last_record)
            self._end_run()
        return self._episodes.finish()

    def _follow_time(self, event: StoredEvent) -> None:
        if self._last and event.kind == "clock":
            self._episodes.pass_to(event.uptime_s + self._last.offset_s)
            self._episodes.jump_to(event.time)
            return
        if self._last and event.kind == "start" and self._last.kind != "stop":
            self._episodes.pass_to(self._last_record(event.time))
            self._end_run()
        self._episodes.pass_to(event.time)

    def _last_record(self, before: float) -> float:
        """Return the last time at which the daemon is known to have run."""
        last = self._last.time if self._last else self._span.start
        ends = [span.end for span in self._recorded if span.end > last]
        if before < last:  # the next run's clock is behind
            return min(ends, default=last)
        return max([last, *(min(span.end, before) for span in self._recorded if span.start < before - 1)])

    def _end_run(self) -> None:
        """End what does not outlive the daemon. A fault that latched is raised afresh by the next run."""
        for key in self._episodes.running("fault", "inhibit"):
            self._episodes.end(key, "stopped")

    def _lose_alerts(self) -> None:
        for key in self._not_restored & self._episodes.running().keys():
            self._episodes.end(key, "unknown")
        self._not_restored = set()

    def _configure(self, event: StoredEvent) -> None:
        if self._config and event.time in self._span:
            old, new = self._config.data.limits, event.data.limits
            for name in old | new:
                before, after = old.get(name, []), new.get(name, [])
                if set(before) != set(after):
                    self.limit_changes.append(
                        LimitChange(time=event.time, by=event.by, channel=name, before=before, after=after)
                    )
        self._config = event
        self._cuts.configure(event, is_start=_is_with(event, self._start))

    def _raise(self, event: StoredEvent) -> None:
        cause = event.data.cause
        if cause is None:  # as in version 1, where nothing but a sentence ties it to its end
            self._episodes.begin(event.seq, event.kind, event)
            self._episodes.end(event.seq, "unknown")
            return
        self._not_restored.discard(cause)
        alert = self._episodes.get(cause)
        if alert and alert.kind != event.kind:
            self._episodes.end(cause, "unknown")
            alert = None
        alert = alert or self._episodes.begin(cause, event.kind, event)
        values = [value for value in (alert.peak, event.data.value) if value is not None]
        alert.peak = (min if is_low(alert) else max)(values, default=None)
        self._cuts.follow_alert(cause, alert, event)
        if cause.kind == Quality.OVER_RANGE:
            for each in self._episodes.running(*ALERTS).values():
                each.over_range |= rises_with(each, cause.name)
        elif cause.kind == UNSWITCHED:
            self._judge_relay(cause.name, event, passed=False)
        elif cause.kind == STILL_LIVE:
            for cut in self._episodes.running("test_cut").values():
                if cut.stayed_on:
                    self._judge_relay(cut.output, event, passed=False)

    def _judge_relay(self, name: str, event: StoredEvent, *, passed: bool) -> None:
        """Give a relay's running test this result, unless it has failed already."""
        test, until_s = self._relay_tests.get(name, (None, 0.0))
        if test and event.uptime_s <= until_s and test.passed is not False:
            test.passed = passed

    def _clear(self, event: StoredEvent) -> None:
        data = event.data
        alert = self._episodes.get(data.cause)
        if not alert and data.cause and data.cause.source is Source.LIMIT:  # the journal lost its beginning
            kind = "warning" if data.cause.kind.endswith("_warning") else "alarm"
            alert = self._episodes.begin(data.cause, kind, event, data.seconds or 0.0)
        if not alert:
            return
        if data.peak is not None:
            alert.peak = data.peak
        self._episodes.end(data.cause)
        if alert.kind == "fault" and data.seconds is not None and data.seconds < (alert.seconds or 0):
            alert.seconds = data.seconds  # its event waits to see that the fault stays away
            alert.end = round(alert.start + data.seconds, 3)

    def _inhibit(self, event: StoredEvent) -> None:
        key = "inhibit", event.channels
        inhibit = self._episodes.get(key)
        if event.data.seconds and not inhibit:
            inhibit = self._episodes.begin(key, "inhibit", event)
            inhibit.reason = f"{event.channels} was inhibited, and not monitored"
        if not inhibit:
            if event.data.note:
                self._keep_note(event)
            return
        if event.data.peak is not None:
            inhibit.peak, inhibit.unit = event.data.peak, event.data.unit
        inhibit.over_range |= event.data.cause == Cause(Source.SENSOR, Quality.OVER_RANGE, event.channels)
        if event.by or event.data.note:
            inhibit.notes.append(_note(event))
        if event.kind == "inhibit" and not event.data.seconds:
            self._episodes.end(key)

    def _answer(self, event: StoredEvent) -> None:
        """Note an action with every alarm that stands, and a `reset` with the cuts too."""
        alarms = self._episodes.running("alarm")
        cuts = self._episodes.running(*CUTS) if event.kind == "reset" else {}
        for episode in (alarms | cuts).values():
            episode.notes.append(_note(event))
        if not alarms:
            self._keep_note(event)

    def _keep_note(self, event: StoredEvent) -> None:
        if event.time in self._span:
            self.notes.append(_note(event))

    def _test(self, event: StoredEvent) -> None:
        # A start or an edited config lists the calibrations that it loaded.
        is_loaded = event.kind == "calibration" and (
            _is_with(event, self._start) or _is_with(event, self._config)
        )
        if is_loaded or event.time not in self._span:
            return
        data = event.data
        self.tests.append(
            CheckUp(
                time=event.time,
                kind="output" if event.kind == "test" else event.kind,
                name=data.output or event.channels,
                by=event.by,
                passed=data.passed,
                note=data.note or (data.test.note if data.test else ""),
                unit=data.unit,
                calibration=data.test,
                bump=data.bump,
            )
        )
        if event.kind == "test":
            until_s = event.uptime_s + (data.seconds or 0.0) + RELAY_SETTLES_S
            self._relay_tests[data.output] = self.tests[-1], until_s


def _is_with(event: StoredEvent, other: StoredEvent | None) -> bool:
    """Say whether two events came with one verdict."""
    return other is not None and (event.time, event.uptime_s) == (other.time, other.uptime_s)


def _note(event: StoredEvent) -> Note:
    channels = event.channels.split()
    action = "inhibit_ended" if event.kind == "inhibit" and not event.data.seconds else event.kind
    return Note(time=event.time, action=action, by=event.by, text=event.data.note, channels=channels)
