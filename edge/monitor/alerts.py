"""The life of each warning and alarm. It is raised at once, and only evidence clears it."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from enum import Enum, auto

from msgspec import structs

from edge.monitor.causes import Alert, Cause
from edge.monitor.events import Details, Event
from edge.monitor.findings import Gone, Present, Unknowable, Unsure


class Phase(Enum):
    OFF = auto()
    ON = auto()
    FADING = auto()  # the cause has gone, and the hold time runs
    LATCHED = auto()


class Evidence(Enum):
    PRESENT = auto()
    UNSURE = auto()  # no good reading, or one within the hysteresis
    GONE = auto()
    GONE_FOR_GOOD = auto()  # for the whole hold time
    GONE_BUT_LATCHES = auto()
    RELEASE = auto()  # by a person, while the cause is seen to be gone


# Any pair that is not here leaves the phase as it is.
TRANSITIONS = {
    (Phase.OFF, Evidence.PRESENT): Phase.ON,
    (Phase.ON, Evidence.GONE): Phase.FADING,
    (Phase.FADING, Evidence.PRESENT): Phase.ON,
    (Phase.FADING, Evidence.UNSURE): Phase.ON,
    (Phase.FADING, Evidence.GONE_FOR_GOOD): Phase.OFF,
    (Phase.FADING, Evidence.GONE_BUT_LATCHES): Phase.LATCHED,
    (Phase.FADING, Evidence.RELEASE): Phase.OFF,
    (Phase.LATCHED, Evidence.PRESENT): Phase.ON,
    (Phase.LATCHED, Evidence.RELEASE): Phase.OFF,
}


@dataclass
class AlertState:
    alert: Alert
    phase: Phase
    evidence: Evidence = Evidence.UNSURE  # the latest
    waits_for: str = ""
    gone_at: float = 0.0
    hold_s: float = 0.0
    silenced: bool = False

    def explain(self) -> str:
        if self.evidence is Evidence.PRESENT:
            note = "acknowledged" if self.silenced else ""
        elif self.evidence is Evidence.UNSURE:
            note = f"held until {self.waits_for or 'a good reading'}"
            note += ", then ack" if self.alert.latching else ""
        else:
            note = "latched; ack releases it" if self.alert.latching else "clearing"
        return f"{self.alert.reason} ({note})" if note else self.alert.reason


class Alerts:
    def __init__(self, restored: Iterable[Alert], events: list[Event]) -> None:
        self.states = {alert.cause: AlertState(alert, Phase.ON) for alert in restored}
        self._events = events

    def persists(self, cause: Cause) -> bool:
        return cause in self.states and self.states[cause].phase is Phase.ON

    def begin(self) -> None:
        """Forget the last verdict's evidence."""
        for state in self.states.values():
            state.evidence, state.waits_for = Evidence.UNSURE, ""

    def apply(self, now: float, finding: Present | Gone | Unsure | Unknowable) -> None:
        if isinstance(finding, Present):
            self._raise(finding.alert)
        elif not (state := self.states.get(finding.cause)):
            return
        elif isinstance(finding, Gone):
            self._fade(now, state, finding)
        elif isinstance(finding, Unsure):
            state.waits_for = finding.waits_for
            self._move(state, Evidence.UNSURE)
        else:
            self._leave_to_a_person(state)

    def end(self, watched: Container[Cause]) -> None:
        """Deal with the causes that had no finding. One that no check watches waits for a person."""
        for cause, state in self.states.items():
            if cause not in watched:
                self._leave_to_a_person(state)
            elif state.evidence is Evidence.UNSURE:
                self._move(state, Evidence.UNSURE)

    def latch(self, which: Callable[[Alert], bool]) -> None:
        """Make these alarms wait for a person, unless a reading raises them afresh."""
        for state in self.states.values():
            if state.alert.level == "alarm" and which(state.alert):
                state.alert = structs.replace(state.alert, latching=True)

    def acknowledge(self) -> None:
        """Silence them all, and release those whose cause is seen to be gone."""
        for state in list(self.states.values()):
            state.silenced = True
            if state.evidence is Evidence.GONE:
                self._move(state, Evidence.RELEASE)

    def release_latched(self) -> None:
        for state in self.latched():
            self._move(state, Evidence.RELEASE)

    def latched(self) -> list[AlertState]:
        return [s for s in self.states.values() if s.phase is Phase.LATCHED and s.evidence is Evidence.GONE]

    def hold_ends(self) -> list[float]:
        return [s.gone_at + s.hold_s for s in self.states.values() if s.phase is Phase.FADING]

    def _raise(self, alert: Alert) -> None:
        state = self.states.get(alert.cause) or self.states.setdefault(
            alert.cause, AlertState(alert, Phase.OFF)
        )
        if state.phase in (Phase.OFF, Phase.LATCHED):
            state.silenced = False
            data = Details(alert.cause, alert.value, unit=alert.unit)
            self._events.append(Event(alert.level, alert.reason, alert.channels, data=data))
        state.alert, state.evidence = alert, Evidence.PRESENT
        self._move(state, Evidence.PRESENT)

    def _fade(self, now: float, state: AlertState, gone: Gone) -> None:
        if state.phase is Phase.ON:
            state.gone_at = now
        state.evidence, state.hold_s = Evidence.GONE, gone.hold_s
        self._move(state, Evidence.GONE)
        if gone.heard_at - state.gone_at >= gone.hold_s:
            self._move(state, Evidence.GONE_BUT_LATCHES if state.alert.latching else Evidence.GONE_FOR_GOOD)

    def _leave_to_a_person(self, state: AlertState) -> None:
        state.alert = structs.replace(state.alert, latching=True)
        state.phase, state.evidence = Phase.LATCHED, Evidence.GONE

    def _move(self, state: AlertState, evidence: Evidence) -> None:
        state.phase = TRANSITIONS.get((state.phase, evidence), state.phase)
        if state.phase is Phase.OFF:
            alert = state.alert
            del self.states[alert.cause]
            text = f"{alert.level} cleared: {alert.reason}"
            self._events.append(Event("clear", text, alert.channels, data=Details(alert.cause)))
