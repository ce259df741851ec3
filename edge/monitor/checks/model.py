"""The model's class, and the warnings and alarms that it raises."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from edge.model.base import Result
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import (
    Check,
    Finding,
    Gone,
    Grade,
    Present,
    Snapshot,
    Transient,
    Unknowable,
    Unsure,
    channel_alert,
)
from edge.monitor.inputs import Plan
from edge.monitor.plan.grades import grade_rows
from edge.monitor.plan.models import Grader, feed_rows, feed_values
from edge.monitor.stretch import Stretch, alike, leading
from firmware_bridge.readings import Quality

ALARM = Cause(Source.MODEL, "alarm")
WARNING = Cause(Source.MODEL, "warning")
OUTSIDE = Cause(Source.MODEL, "outside")
CAUSES = ALARM, WARNING, OUTSIDE
CANNOT_GRADE = Grade(None, "invalid")


class ModelCheck(Check):
    name = "model"
    quick = False

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._grader = plan.grader
        self.causes = CAUSES if plan.grader or plan.expects_model else ()
        self._grade = CANNOT_GRADE  # the latest

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        grader = self._grader
        if not grader:
            for cause in self.causes:
                yield _unsure(cause)
            return
        raised = snapshot.raised
        is_raised = ALARM in raised or WARNING in raised or OUTSIDE in raised
        grade, findings = _grade(grader, snapshot, is_raised)
        self._grade = grade
        if findings or is_raised:
            for cause in self.causes:
                yield findings.get(cause) or _unsure(cause)
        yield grade
        if grade.label is None:
            yield from _not_computable(grader, snapshot)

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        grader = self._grader
        if not grader:
            return stretch
        for name in grader.channels:
            if snapshot.samples[name].channel.derivation:
                stretch = stretch.first(alike(np.isnan(stretch.columns[name].numbers)))
        if feed_values(grader.feeds, snapshot.good) is None:
            return stretch

        values = feed_rows(grader.feeds, stretch.good(), stretch.rows)
        grades = grade_rows(grader.model, values)
        labels = [*grader.model.labels, None]  # so that -1 is no class
        raises = np.array([(label in grader.warning) + 2 * (label in grader.alarm) for label in labels])
        raises[-1] = -1
        invalid, dangerous, unknown = grader.model.envelope.breaches(values)
        is_alike = ~invalid & (dangerous == dangerous[0]) & (unknown == unknown[0])
        rows = min(leading(grades.sure), alike(raises[grades.at_margin]))
        if not is_alike.all():
            rows = min(rows, leading(is_alike.all(axis=1)))
        if self._grade.status == "ok":
            stretch = stretch._replace(labels=np.array(labels, object)[grades.classes])
        return stretch.first(rows)


def _unsure(cause: Cause) -> Unsure:
    return Unsure(cause, "the model can grade the air")


def _grade(grader: Grader, snapshot: Snapshot, is_raised: bool) -> tuple[Grade, dict[Cause, Finding]]:
    """Run the model. Return its grade, and a finding for each cause that it can say something about."""
    findings: dict[Cause, Finding] = {}
    samples, good = snapshot.samples, snapshot.good
    values = feed_values(grader.feeds, good)
    if values is None:
        if ALARM in snapshot.raised and _lacks_only_indices(grader, snapshot):
            findings[ALARM] = Unknowable(ALARM)
        return CANNOT_GRADE, findings

    result = grader.model.classify(values)
    is_ok = result.status == "ok"
    alerts = _class_alerts(grader, result, values) if is_ok else _outside_alerts(grader, result)
    # The worst of the sensors that still work can raise an alarm, but cannot show that the air is safe.
    has_every_sensor = len(good) == len(samples) or grader.channels <= good.keys()
    if has_every_sensor and is_raised:
        heard_at = min([samples[name].heard_at for name in grader.channels], default=snapshot.now)
        gone = CAUSES if is_ok else (WARNING, OUTSIDE)  # only a class with the status `ok` clears the alarm
        for cause in gone:
            findings[cause] = Gone(cause, grader.hold_s, heard_at)
    for alert in alerts:
        findings[alert.cause] = Present(alert)
    if has_every_sensor or alerts:
        return Grade(result.label, result.status, values), findings
    return CANNOT_GRADE, findings


def _class_alerts(grader: Grader, result: Result, values: list[float]) -> list[Alert]:
    if result.label not in grader.alarm and result.label not in grader.warning:
        return []
    reason = f"the model grades the air as class {result.label}; look at {', '.join(grader.suspects(values))}"
    if result.label in grader.alarm:
        return [_alarm(grader, result.label, reason)]
    return [Alert(WARNING, "warning", reason)]


def _outside_alerts(grader: Grader, result: Result) -> list[Alert]:
    channels = tuple(name for wanted in result.channels for name in grader.sources[wanted])
    names = ", ".join(channels)
    verb = "are" if len(channels) > 1 else "is"
    reason = f"{names} {verb} outside what the model was trained on"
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


def _lacks_only_indices(grader: Grader, snapshot: Snapshot) -> bool:
    """Return whether it lacks only indices that fresh air leaves not computable. It may never grade again."""
    lacking = (snapshot.samples[name] for name in grader.channels - snapshot.good.keys())
    return all(sample.quality is Quality.NOT_COMPUTABLE and sample.least is not None for sample in lacking)


def _not_computable(grader: Grader, snapshot: Snapshot) -> Iterator[Finding]:
    """Yield a warning for each index that the model lacks, since such an index is no fault by itself."""
    for name, sample in snapshot.notable.items():
        if name in grader.channels and sample.is_not_computable():
            cause = Cause(Source.MODEL, "blind", name)
            yield Transient(channel_alert(cause, "warning", f"the model gives no class without {name}"))
