"""A candidate model that grades the same air as the live one, and moves nothing."""

from typing import NamedTuple

from msgspec import structs

from edge.monitor.alerts import OVER, Alerts, Evidence
from edge.monitor.assessment import Assessment, run_checks
from edge.monitor.checks.base import Grade
from edge.monitor.checks.model import ALARM, CAUSES, ModelCheck
from edge.monitor.events import Event
from edge.monitor.inputs import Plan
from edge.monitor.plan.models import Grader
from edge.monitor.tally import ShadowAlarm, Tally
from edge.monitor.verdict import SEVERITY, ShadowGrade, State

KEPT_ALARMS = 10


class Opinion(NamedTuple):
    """What one model makes of the air at one moment."""

    grade: Grade
    level: State  # what this grade calls for
    in_alarm: bool  # which lasts through the hold time


def opinion_of(grade: Grade, alerts: Alerts) -> Opinion:
    """Return a model's opinion, from the alerts that its grade has just moved."""
    level: State = "ok"
    for cause in CAUSES:
        state = alerts.states.get(cause)
        if state and state.evidence is Evidence.PRESENT and level != "alarm":
            level = state.alert.level
    return Opinion(grade, level, ALARM in alerts.states and alerts.states[ALARM].phase not in OVER)


class Shadow:
    """Runs the monitor's own model check for a candidate, on alerts that nothing else sees."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally
        self._events: list[Event] = []
        self._alerts = Alerts(self._events)
        self._heard_at: float | None = None
        self._alarm: ShadowAlarm | None = None  # the candidate's, while it lasts
        self._is_caught: bool | None = None  # of the live model's alarm, while that lasts

    def configure(self, candidate: Grader, live: Grader | None) -> None:
        """Take the two models as they are bound now. Call it before `follow`, and after each reload."""
        self._channels = candidate.channels
        self._check = ModelCheck(Plan([], candidate), None)
        labels = candidate.model.labels
        self._levels = labels if live and live.model.card.ordered and live.model.labels == labels else ()

    def follow(self, found: Assessment, live: Opinion, time: float) -> ShadowGrade:
        """Grade the air of the monitor's latest verdict, and count it. Raises RuntimeError if the model fails."""
        alerts = self._alerts
        snapshot = structs.replace(found.snapshot, raised=alerts.states, persists=alerts.persists)
        alerts.advance(snapshot.now, time)
        alerts.begin()
        own_found = run_checks(snapshot, [self._check], alerts)
        if own_found.has_failed_check():
            raise RuntimeError(own_found.transient[-1].reason)
        alerts.end(CAUSES)
        self._events.clear()
        own = opinion_of(own_found.grade, alerts)

        self._count_alarms(own, live, time)
        heard_at = max([snapshot.samples[name].heard_at for name in self._channels], default=0.0)
        if heard_at != self._heard_at:  # many verdicts can be about one reading
            self._heard_at = heard_at
            self._count_grades(own, live)
        return ShadowGrade(own.grade.label, own.grade.status, own.level == "alarm")

    def _count_grades(self, own: Opinion, live: Opinion) -> None:
        if live.grade.status not in ("ok", "outside"):
            return
        self.tally.compared += 1
        if (own.grade.label, own.level) != (live.grade.label, live.level):
            self.tally.differed += 1
            self.tally.milder += self._is_milder(own, live)

    def _is_milder(self, own: Opinion, live: Opinion) -> bool:
        """Say whether the candidate calls for less, or for the same with a lower level."""
        if own.level != live.level:
            return SEVERITY[own.level] < SEVERITY[live.level]
        levels, label, live_label = self._levels, own.grade.label, live.grade.label
        return label in levels and live_label in levels and levels.index(label) < levels.index(live_label)

    def _count_alarms(self, own: Opinion, live: Opinion, time: float) -> None:
        tally = self.tally
        if not own.in_alarm:
            self._alarm = None
        elif not self._alarm:
            self._alarm = ShadowAlarm(time, self._alerts.states[ALARM].alert.reason)
            tally.alarms += 1
            tally.latest_alarms = [*tally.latest_alarms, self._alarm][-KEPT_ALARMS:]

        if not live.in_alarm:
            self._is_caught = None
        elif self._is_caught is None:
            self._is_caught = False
            tally.live_alarms += 1

        if self._alarm and live.in_alarm:
            tally.shared_alarms += not self._alarm.shared
            tally.caught_alarms += not self._is_caught
            self._alarm.shared = self._is_caught = True
