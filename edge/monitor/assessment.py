"""Running the checks on one moment's samples, and shaping what they find into a verdict's parts."""

import math
from collections.abc import Iterable

from msgspec import UNSET, Struct, structs

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Check, Grade, Snapshot, Transient
from edge.monitor.plan.models import Grader
from edge.monitor.sensors import GOOD
from edge.monitor.verdict import ChannelVerdict, Forecast

NO_GRADE = Grade(None, None)
FAILED_CHECK = "check"  # the kind of its cause
LEAST_DOUBT = 0.001  # so that rounding never makes a certainty


class Assessment(Struct, frozen=True):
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
                if isinstance(finding, Grade):
                    grade = finding
                elif isinstance(finding, Transient):
                    transient.append(finding.alert)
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
    snapshot: Snapshot, alerts: Iterable[Alert], simulated: bool
) -> dict[str, ChannelVerdict]:
    """Return each channel's part of the verdict."""
    channels = {}
    now = heard_at = snapshot.now
    age_s = 0.0
    for name, sample in snapshot.samples.items():
        if sample.heard_at != heard_at:  # rounding is slow, and the channels of one device share an age
            heard_at = sample.heard_at
            age_s = round(now - heard_at, 3) if now > heard_at else 0.0
        channel = sample.channel
        channels[name] = ChannelVerdict(
            sample.value, channel.unit, sample.quality, age_s, sample.errors, simulated, channel.decimals
        )
    for name, sample in snapshot.notable.items():
        if sample.quality is not GOOD:
            channels[name] = structs.replace(
                channels[name],
                age_s=channels[name].age_s if sample.is_heard else None,
                inhibited_s=math.ceil(sample.inhibited_s),
                doubted=UNSET if sample.doubted is None else sample.doubted,
            )
    for alert in alerts:
        for name in alert.channels:
            if name in channels:  # each level is the name of a flag
                channels[name] = structs.replace(channels[name], **{alert.level: True})
    return channels
