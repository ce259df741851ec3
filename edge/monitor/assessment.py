"""Running the checks on one moment's samples, and shaping what they find into a verdict's parts."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import UNSET

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Check, Grade, Snapshot, Transient
from edge.monitor.plan.models import Grader
from edge.monitor.sensors import Sample
from edge.monitor.verdict import ChannelVerdict, Forecast

NO_GRADE = Grade(None, None)
FAILED_CHECK = "check"  # the kind of its cause
LEAST_DOUBT = 0.001  # so that rounding never makes a certainty


class Assessment(NamedTuple):
    """What the checks found at one moment, apart from the alerts that they raised and cleared."""

    snapshot: Snapshot
    transient: list[Alert]
    grade: Grade
    forecast: Forecast | None

    def has_failed_check(self) -> bool:
        return any(alert.cause.kind == FAILED_CHECK for alert in self.transient)


def run_checks(snapshot: Snapshot, checks: Iterable[Check], alerts: Alerts) -> Assessment:
    """Give `alerts` the findings that raise and clear, and return the rest."""
    transient = []
    grade = NO_GRADE
    forecast = None
    for check in checks:
        try:
            for finding in check.examine(snapshot):
                if isinstance(finding, Transient):
                    transient.append(finding.alert)
                elif isinstance(finding, Grade):
                    grade = finding
                elif isinstance(finding, Forecast):
                    forecast = finding
                else:
                    alerts.apply(finding)
        except Exception as error:  # whatever one check does, the others go on
            cause = Cause(Source.GATEWAY, FAILED_CHECK, check.name)
            transient.append(Alert(cause, "fault", f"the {check.name} failed: {error}", cuts=check.quick))
    return Assessment(snapshot, transient, grade, forecast)


def confidence_in(grade: Grade, grader: Grader | None) -> float | None:
    """Return the estimated probability of a grade's class, to three places, or None if there is none."""
    if not grader or grade.label is None or grade.status != "ok":
        return None
    try:
        probability = grader.model.confidence(grade.values, grade.label)
    except Exception:  # it is only shown, so its failure must neither stop the monitor nor change a state
        return None
    if probability is None:
        return None
    return round(min(max(probability, LEAST_DOUBT), 1 - LEAST_DOUBT), 3)


def channel_verdicts(
    samples: Mapping[str, Sample], alerts: Iterable[Alert], simulated: bool
) -> dict[str, ChannelVerdict]:
    """Return each channel's part of the verdict."""
    raised: dict[str, set[str]] = {}
    for alert in alerts:
        for name in alert.channels:
            raised.setdefault(name, set()).add(alert.level)
    channels = {}
    for name, sample in samples.items():
        levels = raised.get(name, ())
        channels[name] = ChannelVerdict(
            value=sample.value,
            unit=sample.channel.unit,
            quality=sample.quality,
            age_s=sample.age_s,
            errors=sample.errors,
            simulated=simulated,
            warning="warning" in levels,
            fault="fault" in levels,
            alarm="alarm" in levels,
            inhibited_s=math.ceil(sample.inhibited_s),
            doubted=UNSET if sample.doubted is None else sample.doubted,
        )
    return channels
