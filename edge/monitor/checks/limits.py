"""Each channel's readings against its limits."""

from collections.abc import Iterator
from typing import NamedTuple, Self

from edge.monitor.causes import Alert, Cause
from edge.monitor.channel import Channel
from edge.monitor.checks.base import Air, Check
from edge.monitor.findings import Finding, Gone, Present, Unknowable, Unsure
from edge.monitor.inputs import Plan
from edge.monitor.limits import Limit
from edge.monitor.sensors import Sample
from edge.text import amount
from firmware_bridge.readings import Quality


class Rule(NamedTuple):
    cause: Cause
    limit: Limit
    eased: Limit


class LimitCheck(Check):
    name = "limit check"

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._rules = {
            c.name: [Rule(limit.cause(c.name), limit, limit.eased(c.hysteresis(limit))) for limit in c.limits]
            for c in plan.channels
        }
        self.causes = [rule.cause for rules in self._rules.values() for rule in rules]

    def examine(self, air: Air) -> Iterator[Finding]:
        for name, sample in air.samples.items():
            value = air.good.get(name)
            for cause, limit, eased in self._rules[name]:
                if value is not None and limit.breached_by(value):
                    yield Present(_alert(cause, sample.channel, limit, value))
                elif cause not in air.raised:
                    continue
                elif sample.quality is Quality.OVER_RANGE and limit.side == "high":
                    yield Present(_alert(cause, sample.channel, limit, sample.channel.high, "at least "))
                elif value is None:
                    yield _without_a_value(cause, limit, sample)
                elif eased.breached_by(value):
                    side = "below" if limit.side == "high" else "above"
                    yield Unsure(cause, f"it is {side} {eased.value:.6g}")
                else:
                    yield Gone(cause, sample.channel.hold_s, sample.heard_at)


def _alert(cause: Cause, channel: Channel, limit: Limit, value: float, bound: str = "") -> Alert:
    source = f"cut-off; {limit.clause}" if limit.level == "cutoff" else limit.clause
    return Alert(
        cause,
        limit.raises,
        f"{channel.name} {bound}{amount(value, channel.unit)} {limit.text('')} ({source})",
        (channel.name,),
        latching=limit.raises in channel.latch,
        cuts=channel.cuts_power(limit),
        value=value,
        unit=channel.unit,
        severity=channel.severity(limit, value),
    )


def _without_a_value(cause: Cause, limit: Limit, sample: Sample) -> Finding:
    """An index that fresh air leaves not computable is held only while it may still be past its limit."""
    if not (sample.quality is Quality.NOT_COMPUTABLE and sample.channel.derivation):
        return Unsure(cause)
    if sample.least is None or (limit.side == "high" and limit.breached_by(sample.least)):
        return Unsure(cause, "it can be computed")
    return Unknowable(cause)
