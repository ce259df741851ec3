"""What the model's class raises."""

from collections.abc import Iterator
from typing import Any, Self

from edge.model.base import Result
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import (
    Snapshot,
    Check,
    Finding,
    Gone,
    Grade,
    Present,
    Transient,
    Unknowable,
    Unsure,
)
from edge.monitor.grader import Grader
from edge.monitor.inputs import Plan
from firmware_bridge.readings import Quality

ALARM, WARNING, OUTSIDE = (Cause(Source.MODEL, kind) for kind in ("alarm", "warning", "outside"))


class ModelCheck(Check):
    name = "model"
    quick = False

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._grader = plan.grader
        self.causes = (ALARM, WARNING, OUTSIDE) if plan.grader or plan.expects_model else ()

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        grader, grade = self._grader, Grade(None, "invalid")
        findings: dict[Cause, Finding] = {}
        if grader and None not in (values := [feed.value(snapshot.good) for feed in grader.feeds]):
            result = grader.model.classify(values)
            alerts = _graded(grader, result, values) if result.status == "ok" else _outside(grader, result)
            # The worst of the sensors that still work can raise an alarm, but cannot vouch for the air.
            complete = grader.channels <= snapshot.good.keys()
            if complete and snapshot.raised:
                heard_at = min(
                    (snapshot.samples[name].heard_at for name in grader.channels), default=snapshot.now
                )
                disproved = self.causes if result.status == "ok" else (WARNING, OUTSIDE)
                findings = {cause: Gone(cause, grader.hold_s, heard_at) for cause in disproved}
            findings |= {alert.cause: Present(alert) for alert in alerts}
            if complete or alerts:
                grade = Grade(result.label, result.status)
        elif grader and ALARM in snapshot.raised and _is_fresh_air(grader, snapshot):
            findings[ALARM] = Unknowable(ALARM)
        if findings or snapshot.raised:
            for cause in self.causes:
                yield findings.get(cause) or Unsure(cause, "the model can grade the air")
        if grader:
            yield grade
            if grade.label is None:
                yield from _not_computable(grader, snapshot)


def _graded(grader: Grader, result: Result, values: list[Any]) -> list[Alert]:
    if result.label not in grader.alarm and result.label not in grader.warning:
        return []
    reason = f"the model grades the air as class {result.label}; look at {', '.join(grader.suspects(values))}"
    if result.label in grader.alarm:
        return [_alarm(grader, result.label, reason)]
    return [Alert(WARNING, "warning", reason)]


def _outside(grader: Grader, result: Result) -> list[Alert]:
    channels = tuple(name for wanted in result.channels for name in grader.sources[wanted])
    names = ", ".join(channels)
    reason = f"{names} {'are' if channels[1:] else 'is'} outside what the model was trained on"
    if result.label is not None:
        reason += ", so it gives its most severe class"
    alerts = [Alert(OUTSIDE, "warning", reason, channels)]
    if result.margin_label in grader.alarm:
        reason = f"the model already grades the air as class {result.margin_label} at its margin for {names}"
        alerts.append(_alarm(grader, result.margin_label, reason, channels))
    return alerts


def _alarm(grader: Grader, label: str, reason: str, channels: tuple[str, ...] = ()) -> Alert:
    severity = grader.model.labels.index(label) if grader.model.card.ordered else 0
    return Alert(ALARM, "alarm", reason, channels, latching=grader.latch, cuts=True, severity=severity)


def _is_fresh_air(grader: Grader, snapshot: Snapshot) -> bool:
    """Whether all that it lacks is indices that fresh air leaves not computable, so that it may never grade again."""
    lacking = (snapshot.samples[name] for name in grader.channels - snapshot.good.keys())
    return all(sample.quality is Quality.NOT_COMPUTABLE and sample.least is not None for sample in lacking)


def _not_computable(grader: Grader, snapshot: Snapshot) -> Iterator[Finding]:
    for name, sample in snapshot.samples.items():
        if name in grader.channels and sample.channel.derivation and sample.quality is Quality.NOT_COMPUTABLE:
            reason = f"the model gives no class without {name}"
            yield Transient(Alert(Cause(Source.MODEL, "blind", name), "warning", reason, (name,)))
