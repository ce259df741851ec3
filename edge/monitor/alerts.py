"""How alerts begin and end. An alert is raised at once, and only evidence clears it."""

import math
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from enum import IntEnum, auto

from msgspec import structs

from edge.monitor.causes import FROZEN, Alert, Cause
from edge.monitor.checks.base import Gone, Present, Unknowable, Unsure
from edge.monitor.events import Details, Event
from edge.monitor.memory import SavedAlert
from edge.monitor.stretch import Stretch
from edge.monitor.verdict import SEVERITY

SETTLES_S = 5.0  # a fault that comes and goes faster than this is one event
EARLY_S = 1e-3


class Phase(IntEnum):
    """Where an alert is between its raise and its end."""

    OFF = auto()
    ON = auto()
    CLEARING = auto()  # the cause has gone, and the hold time runs
    LATCHED = auto()  # it waits only for a person


class Evidence(IntEnum):
    """What moves an alert from one phase to another."""

    PRESENT = auto()
    UNSURE = auto()  # no good reading, or one within the hysteresis
    GONE = auto()
    HOLD_ENDED = auto()  # gone for the whole hold time
    HOLD_ENDED_LATCHING = auto()  # likewise, for an alert that latches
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
OVER = Phase.OFF, Phase.LATCHED  # a raise from one of these is a new event


@dataclass
class AlertState:
    """One raised alert, with its phase and its timers."""

    alert: Alert
    phase: Phase
    peak: Alert  # as it was at its most severe
    raised_at: float
    raised_time: float  # by the calendar, which is all that a restart leaves of it
    evidence: Evidence = Evidence.UNSURE  # the latest
    waits_for: str = ""
    gone_at: float = 0.0
    hold_s: float = 0.0
    silenced_until: float = -math.inf
    silenced_at_severity: float = 0.0
    silence_word: str = ""  # "silenced" or "acknowledged"

    def sounds(self, now: float) -> bool:
        """Return whether it is an alarm that is not silenced."""
        return self.alert.level == "alarm" and now >= self.silenced_until

    def explain(self, now: float) -> str:
        """Return its reason, with a note that says what it waits for."""
        note = self._note(now)
        return f"{self.alert.reason} ({note})" if note else self.alert.reason

    def _note(self, now: float) -> str:
        alert = self.alert
        if self.evidence is Evidence.PRESENT:
            return self.silence_word if now < self.silenced_until else ""
        if self.evidence is Evidence.UNSURE:
            held = f"held until {self.waits_for or 'a good reading'}"
            command = "reset" if alert.needs_reset else "ack"
            return f"{held}, then {command}" if alert.latching else held
        if not alert.latching:
            return "clearing"
        return "latched; reset ends it" if alert.needs_reset else "latched; ack ends it"


class Alerts:
    """The raised alerts, by cause.

    Set the clock with `advance` before each use. For a verdict, call `begin`, then `apply` for each
    finding, and then `end`.
    """

    def __init__(self, events: list[Event]) -> None:
        self.states: dict[Cause, AlertState] = {}
        self._events = events
        self._now = 0.0
        self.time = 0.0  # by the calendar

    def advance(self, now: float, time: float) -> None:
        self._now, self.time = now, time

    def restore(self, saved: Iterable[SavedAlert]) -> None:
        """Raise again the alerts of the last run."""
        for each in saved:
            alert = each.alert
            raised_time = each.raised_time or self.time
            raised_at = self._now - max(0.0, self.time - raised_time)
            phase = Phase.LATCHED if each.latched else Phase.ON
            self.states[alert.cause] = AlertState(alert, phase, alert, raised_at, raised_time)
            self._record(alert, f"still in force after a restart: {alert.reason}")

    def saved(self) -> list[SavedAlert]:
        """Return each alert as it was at its peak, so that a steady alarm writes nothing more."""
        return [
            SavedAlert(
                structs.replace(state.peak, latching=state.alert.latching, cuts=state.alert.cuts),
                state.raised_time,
                state.phase is Phase.LATCHED,
            )
            for state in self.states.values()
        ]

    def persists(self, cause: Cause) -> bool:
        """Return whether the cause is raised, and has not been seen to go."""
        return cause in self.states and self.states[cause].phase is Phase.ON

    def begin(self) -> None:
        """Forget the last verdict's evidence."""
        for state in self.states.values():
            state.evidence = Evidence.UNSURE
            state.waits_for = ""

    def apply(self, finding: Present | Gone | Unsure | Unknowable) -> None:
        """Raise an alert, or move one that is raised, as the finding says."""
        if isinstance(finding, Present):
            self._raise(finding.alert)
            return
        state = self.states.get(finding.cause)
        if not state:
            return
        if isinstance(finding, Gone):
            self._note_gone(state, finding)
        elif isinstance(finding, Unsure):
            state.evidence = Evidence.UNSURE
            state.waits_for = finding.waits_for
            self._move(state, Evidence.UNSURE)
        else:
            self._latch_as_gone(state)

    def end(self, checked: Container[Cause]) -> None:
        """Deal with the causes that had no finding. One that no check can clear waits for a person."""
        for cause, state in self.states.items():
            if state.evidence is Evidence.PRESENT:
                continue
            if cause not in checked:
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

    def silence(self, seconds: float, word: str) -> None:
        """Keep each present alarm from sounding for this long. A longer silence is not shortened."""
        for state in self.states.values():
            if state.alert.level != "alarm":
                continue
            if self._now >= state.silenced_until:
                state.silenced_at_severity = state.alert.severity
            if self._now + seconds > state.silenced_until:
                state.silenced_until = self._now + seconds
                state.silence_word = word

    def explained(self, transient: Iterable[Alert]) -> tuple[tuple[Alert, ...], tuple[str, ...]]:
        """Return the raised and the transient alerts, and their reasons, with the most severe first.

        There must be at least one.
        """
        explained = [(state.alert, state.explain(self._now)) for state in self.states.values()]
        explained += [(alert, alert.reason) for alert in transient]
        explained.sort(key=_most_severe_first)
        alerts, reasons = zip(*explained, strict=True)
        return alerts, reasons

    def sounding(self) -> list[Alert]:
        """Return the alarms that are not silenced."""
        return [state.alert for state in self.states.values() if state.sounds(self._now)]

    def gone(self) -> list[Alert]:
        """Return the alerts whose cause is seen to be gone."""
        return [state.alert for state in self.states.values() if state.evidence is Evidence.GONE]

    def latched(self) -> list[Alert]:
        """Return the alerts whose hold time has ended, and that wait only for a person."""
        return [alert for alert in self.gone() if self.states[alert.cause].phase is Phase.LATCHED]

    def release(self, causes: Iterable[Cause]) -> None:
        """End these alerts, if they are clearing or latched."""
        for cause in causes:
            if state := self.states.get(cause):
                self._move(state, Evidence.RELEASE)

    def hold_ends(self) -> list[float]:
        """Return the moment at which each running hold time ends."""
        return [
            state.gone_at + state.hold_s for state in self.states.values() if state.phase is Phase.CLEARING
        ]

    def quiet_rows(self, stretch: Stretch) -> int:
        """Return in how many rows the same findings would move no alert."""
        if any(self._now < state.silenced_until for state in self.states.values()):
            return 0
        # A little early, since a hold time's end is found by a subtraction that may round the other way.
        return stretch.rows_before(min(self.hold_ends(), default=math.inf) - EARLY_S)

    def _raise(self, alert: Alert) -> None:
        state = self.states.get(alert.cause)
        if not state:
            state = AlertState(alert, Phase.OFF, alert, self._now, self.time)
            self.states[alert.cause] = state
        is_new = state.phase in OVER
        if is_new:
            self._record(alert, alert.reason)
        is_markedly_worse = alert.severity >= state.silenced_at_severity + 1
        if is_new or is_markedly_worse:
            state.silenced_until = -math.inf
        state.silenced_at_severity = min(state.silenced_at_severity, alert.severity)
        if alert.severity > state.peak.severity:
            state.peak = alert
        state.alert = alert
        state.evidence = Evidence.PRESENT
        self._move(state, Evidence.PRESENT)

    def _note_gone(self, state: AlertState, gone: Gone) -> None:
        if state.phase is Phase.ON:
            state.gone_at = self._now
        state.evidence = Evidence.GONE
        state.hold_s = gone.hold_s
        state.silenced_at_severity = min(state.silenced_at_severity, gone.severity)
        self._move(state, Evidence.GONE)
        if gone.heard_at - state.gone_at >= gone.hold_s:
            self._move(state, Evidence.HOLD_ENDED_LATCHING if state.alert.latching else Evidence.HOLD_ENDED)

    def _latch_as_gone(self, state: AlertState) -> None:
        if not state.alert.latching:
            state.alert = structs.replace(state.alert, latching=True)
        state.phase = Phase.LATCHED
        state.evidence = Evidence.GONE

    def _move(self, state: AlertState, evidence: Evidence) -> None:
        state.phase = TRANSITIONS.get((state.phase, evidence), state.phase)
        if state.phase is Phase.OFF:
            del self.states[state.peak.cause]
            self._record_clear(state.peak, round(self._now - state.raised_at, 1))

    def _record_clear(self, peak: Alert, seconds: float) -> None:
        at_peak = "" if peak.value is None else "; its peak"
        text = f"{peak.level} cleared after {seconds:.10g} s{at_peak}: {peak.reason}"
        data = Details(peak.cause, peak=peak.value, unit=peak.unit, seconds=seconds)
        self._events.append(Event("clear", text, peak.channels, data=data))

    def _record(self, alert: Alert, text: str) -> None:
        data = Details(alert.cause, alert.value, unit=alert.unit)
        self._events.append(Event(alert.level, text, alert.channels, data=data))


def _most_severe_first(explained: tuple[Alert, str]) -> tuple[int, bool, bool]:
    alert, _ = explained
    return -SEVERITY[alert.level], not alert.cuts, alert.cause.kind == FROZEN


class FaultLog:
    """The record of transient faults: one event when each begins, and one when it has stayed away."""

    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._last_seen: dict[Cause, tuple[Alert, float]] = {}
        self._began_at: dict[Cause, float] = {}

    def follow(self, now: float, alerts: Iterable[Alert]) -> None:
        """Take the transient alerts of one verdict."""
        for alert in alerts:
            if alert.level != "fault" or alert.expected:
                continue
            if alert.cause not in self._last_seen:
                self._began_at[alert.cause] = now
                self._events.append(Event("fault", alert.reason, alert.channels, data=Details(alert.cause)))
            self._last_seen[alert.cause] = alert, now
        if not self._last_seen:
            return
        for cause, (fault, seen_at) in list(self._last_seen.items()):
            if now - seen_at >= SETTLES_S:
                del self._last_seen[cause]
                seconds = round(seen_at - self._began_at.pop(cause), 1)
                text = f"fault cleared after {seconds:g} s: {fault.reason}"
                data = Details(cause, seconds=seconds)
                self._events.append(Event("clear", text, fault.channels, data=data))
