"""The life of each warning and alarm. It is raised at once, and only evidence clears it."""

import math
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from msgspec import structs

from edge.monitor.causes import Alert, Cause
from edge.monitor.checks.base import Gone, Present, Unknowable, Unsure
from edge.monitor.events import Details, Event
from edge.monitor.memory import SavedAlert

SETTLES_S = 5.0  # a fault that comes and goes faster than this is one event


class Phase(Enum):
    OFF = auto()
    ON = auto()
    CLEARING = auto()  # the cause has gone, and the hold time runs
    LATCHED = auto()


class Evidence(Enum):
    PRESENT = auto()
    UNSURE = auto()  # no good reading, or one within the hysteresis
    GONE = auto()
    HOLD_ENDED = auto()  # for the whole hold time
    HOLD_ENDED_LATCHING = auto()
    RELEASE = auto()  # by a person, while the cause is seen to be gone


# Any pair that is not here leaves the phase as it is.
TRANSITIONS = {
    (Phase.OFF, Evidence.PRESENT): Phase.ON,
    (Phase.ON, Evidence.GONE): Phase.CLEARING,
    (Phase.CLEARING, Evidence.PRESENT): Phase.ON,
    (Phase.CLEARING, Evidence.UNSURE): Phase.ON,
    (Phase.CLEARING, Evidence.HOLD_ENDED): Phase.OFF,
    (Phase.CLEARING, Evidence.HOLD_ENDED_LATCHING): Phase.LATCHED,
    (Phase.CLEARING, Evidence.RELEASE): Phase.OFF,
    (Phase.LATCHED, Evidence.PRESENT): Phase.ON,
    (Phase.LATCHED, Evidence.RELEASE): Phase.OFF,
}


@dataclass
class AlertState:
    alert: Alert
    phase: Phase
    peak: Alert
    raised_at: float
    raised_time: float  # by the calendar, which is all that a restart leaves of it
    evidence: Evidence = Evidence.UNSURE  # the latest
    waits_for: str = ""
    gone_at: float = 0.0
    hold_s: float = 0.0
    hushed_until: float = -math.inf
    hushed_at_severity: float = 0.0
    hush_word: str = ""

    def sounds(self, now: float) -> bool:
        return self.alert.level == "alarm" and now >= self.hushed_until

    def explain(self, now: float) -> str:
        command = "reset" if self.alert.needs_reset else "ack"
        if self.evidence is Evidence.PRESENT:
            note = self.hush_word if now < self.hushed_until else ""
        elif self.evidence is Evidence.UNSURE:
            note = f"held until {self.waits_for or 'a good reading'}"
            note += f", then {command}" if self.alert.latching else ""
        else:
            latched = "latched; reset ends it" if self.alert.needs_reset else "latched; ack releases it"
            note = latched if self.alert.latching else "clearing"
        return f"{self.alert.reason} ({note})" if note else self.alert.reason


class Alerts:
    """The caller sets the clock, before each use, with `advance`."""

    def __init__(self, events: list[Event]) -> None:
        self.states: dict[Cause, AlertState] = {}
        self._events = events
        self._now = self.time = 0.0

    def advance(self, now: float, time: float) -> None:
        self._now, self.time = now, time

    def restore(self, saved: Iterable[SavedAlert]) -> None:
        for alert, raised_time, latched in ((each.alert, each.raised_time, each.latched) for each in saved):
            raised_time = raised_time or self.time
            raised_at = self._now - max(0.0, self.time - raised_time)
            phase = Phase.LATCHED if latched else Phase.ON
            self.states[alert.cause] = AlertState(alert, phase, alert, raised_at, raised_time)
            self._record(alert, f"still in force after a restart: {alert.reason}")

    def saved(self) -> list[SavedAlert]:
        """Each is saved as it was at its peak, so that a steady alarm writes nothing more."""
        return [
            SavedAlert(
                structs.replace(state.peak, latching=state.alert.latching, cuts=state.alert.cuts),
                state.raised_time,
                state.phase is Phase.LATCHED,
            )
            for state in self.states.values()
        ]

    def persists(self, cause: Cause) -> bool:
        return cause in self.states and self.states[cause].phase is Phase.ON

    def begin(self) -> None:
        """Forget the last verdict's evidence."""
        for state in self.states.values():
            state.evidence, state.waits_for = Evidence.UNSURE, ""

    def apply(self, finding: Present | Gone | Unsure | Unknowable) -> None:
        if isinstance(finding, Present):
            self._raise(finding.alert)
        elif not (state := self.states.get(finding.cause)):
            return
        elif isinstance(finding, Gone):
            self._start_clearing(state, finding)
        elif isinstance(finding, Unsure):
            state.evidence, state.waits_for = Evidence.UNSURE, finding.waits_for
            self._move(state, Evidence.UNSURE)
        else:
            self._latch_as_gone(state)

    def end(self, watched: Container[Cause]) -> None:
        """Deal with the causes that had no finding. One that no check watches waits for a person."""
        for cause, state in self.states.items():
            if cause not in watched:
                self._latch_as_gone(state)
            elif state.evidence is Evidence.UNSURE:
                self._move(state, Evidence.UNSURE)

    def raise_latched(self, alert: Alert) -> None:
        """Raise something that is already over, and that only a person can clear."""
        self._raise(alert)
        self._latch_as_gone(self.states[alert.cause])

    def latch(self, which: Callable[[Alert], bool]) -> None:
        """Make these alarms wait for a person, unless a reading raises them afresh."""
        for state in self.states.values():
            if state.alert.level == "alarm" and which(state.alert):
                state.alert = structs.replace(state.alert, latching=True, cuts=True)

    def hush(self, seconds: float, word: str) -> None:
        for state in (state for state in self.states.values() if state.alert.level == "alarm"):
            if self._now >= state.hushed_until:
                state.hushed_at_severity = state.alert.severity
            if self._now + seconds > state.hushed_until:
                state.hushed_until, state.hush_word = self._now + seconds, word

    def gone(self) -> list[Alert]:
        """Return those whose cause is seen to be gone."""
        return [state.alert for state in self.states.values() if state.evidence is Evidence.GONE]

    def latched(self) -> list[Alert]:
        """Return those that have served their hold time, and wait only for a person."""
        return [alert for alert in self.gone() if self.states[alert.cause].phase is Phase.LATCHED]

    def release(self, causes: Iterable[Cause]) -> None:
        for cause in causes:
            if state := self.states.get(cause):
                self._move(state, Evidence.RELEASE)

    def hold_ends(self) -> list[float]:
        return [s.gone_at + s.hold_s for s in self.states.values() if s.phase is Phase.CLEARING]

    def _raise(self, alert: Alert) -> None:
        state = self.states.get(alert.cause)
        if not state:
            state = self.states[alert.cause] = AlertState(alert, Phase.OFF, alert, self._now, self.time)
        is_new = state.phase in (Phase.OFF, Phase.LATCHED)
        if is_new:
            self._record(alert, alert.reason)
        if is_new or alert.severity >= state.hushed_at_severity + 1:
            state.hushed_until = -math.inf
        state.hushed_at_severity = min(state.hushed_at_severity, alert.severity)
        if alert.severity > state.peak.severity:
            state.peak = alert
        state.alert, state.evidence = alert, Evidence.PRESENT
        self._move(state, Evidence.PRESENT)

    def _start_clearing(self, state: AlertState, gone: Gone) -> None:
        if state.phase is Phase.ON:
            state.gone_at = self._now
        state.evidence, state.hold_s = Evidence.GONE, gone.hold_s
        state.hushed_at_severity = min(state.hushed_at_severity, gone.severity)
        self._move(state, Evidence.GONE)
        if gone.heard_at - state.gone_at >= gone.hold_s:
            self._move(state, Evidence.HOLD_ENDED_LATCHING if state.alert.latching else Evidence.HOLD_ENDED)

    def _latch_as_gone(self, state: AlertState) -> None:
        if not state.alert.latching:
            state.alert = structs.replace(state.alert, latching=True)
        state.phase, state.evidence = Phase.LATCHED, Evidence.GONE

    def _move(self, state: AlertState, evidence: Evidence) -> None:
        state.phase = TRANSITIONS.get((state.phase, evidence), state.phase)
        if state.phase is Phase.OFF:
            peak, seconds = state.peak, round(self._now - state.raised_at, 1)
            del self.states[peak.cause]
            at_peak = "" if peak.value is None else "; its peak"
            text = f"{peak.level} cleared after {seconds:.10g} s{at_peak}: {peak.reason}"
            data = Details(peak.cause, peak=peak.value, unit=peak.unit, seconds=seconds)
            self._events.append(Event("clear", text, peak.channels, data=data))

    def _record(self, alert: Alert, text: str) -> None:
        data = Details(alert.cause, alert.value, unit=alert.unit)
        self._events.append(Event(alert.level, text, alert.channels, data=data))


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
