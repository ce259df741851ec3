"""Running the checks on one moment's samples, and shaping what they find into a verdict's parts."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec import UNSET

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Snapshot, Check, Grade, Transient
from edge.monitor.sensors import Sample
from edge.monitor.verdict import ChannelVerdict, Forecast

NO_GRADE = Grade(None, None)


class Assessment(NamedTuple):
    samples: Mapping[str, Sample]
    transient: list[Alert]
    grade: Grade
    forecast: Forecast | None


def examine(snapshot: Snapshot, checks: Iterable[Check], alerts: Alerts) -> Assessment:
    """Give `alerts` the findings that raise and clear, and return the rest."""
    transient, grade, forecast = [], NO_GRADE, None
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
            cause, reason = Cause(Source.GATEWAY, "check", check.name), f"the {check.name} failed: {error}"
            transient.append(Alert(cause, "fault", reason, cuts=check.quick))
    return Assessment(snapshot.samples, transient, grade, forecast)


def channel_verdicts(
    samples: Mapping[str, Sample], alerts: Iterable[Alert], simulated: bool
) -> dict[str, ChannelVerdict]:
    raised: dict[str, set[str]] = {}
    for alert in alerts:
        for name in alert.channels:
            raised.setdefault(name, set()).add(alert.level)
    channels = {}
    for name, sample in samples.items():
        levels = raised.get(name, ())
        flags = "warning" in levels, "fault" in levels, "alarm" in levels
        inhibited_s = math.ceil(sample.inhibited_s)
        channels[name] = ChannelVerdict(
            sample.value,
            sample.channel.unit,
            sample.quality,
            sample.age_s,
            sample.errors,
            simulated,
            *flags,
            inhibited_s,
            UNSET if sample.doubted is None else sample.doubted,
        )
    return channels
