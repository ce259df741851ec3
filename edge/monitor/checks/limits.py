"""Each channel's readings against its limits."""

from collections.abc import Container, Iterator
from typing import Self

from edge.monitor.causes import Alert, Cause
from edge.monitor.channel import Channel
from edge.monitor.checks.base import Snapshot, Check, Finding, Gone, Present, Unknowable, Unsure
from edge.monitor.inputs import Plan
from edge.monitor.limits import Limit
from edge.monitor.sensors import Sample
from edge.text import amount
from firmware_bridge.readings import Quality


class ChannelLimit:
    """One limit of one channel, with all that does not change from reading to reading."""

    def __init__(self, channel: Channel, limit: Limit) -> None:
        self.channel, self.limit, self.cause = channel, limit, limit.cause(channel.name)
        self.eased = limit.eased(channel.hysteresis(limit))
        self._latches, self._cuts = limit.raises in channel.latch, channel.cuts_power(limit)
        source = f"cut-off; {limit.clause}" if limit.level == "cutoff" else limit.clause
        self._wording = f"{limit.text('')} ({source})"

    def alert(self, value: float, words: str = "", latches: bool = False) -> Alert:
        name, unit = self.channel.name, self.channel.unit
        return Alert(
            self.cause,
            self.limit.raises,
            f"{name} {words or amount(value, unit)} {self._wording}",
            (name,),
            latching=self._latches or latches,
            cuts=self._cuts,
            value=value,
            unit=unit,
            severity=self.channel.severity(self.limit, value),
            lets_power_return=self.limit.lets_power_return,
        )


class LimitCheck(Check):
    name = "limit check"

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._limits = {c.name: [ChannelLimit(c, limit) for limit in c.limits] for c in plan.channels}
        self.causes = [rule.cause for rules in self._limits.values() for rule in rules]

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        good, raised = snapshot.good, snapshot.raised
        for name, sample in snapshot.samples.items():
            value = good.get(name)
            for rule in self._limits[name]:
                if value is not None and rule.limit.breached_by(value):
                    yield Present(rule.alert(value))
                elif sample.doubted is not None and (
                    alert := _despite_doubt(rule, sample, sample.doubted, raised)
                ):
                    yield Present(alert)
                elif raised and rule.cause in raised:
                    yield _not_breached(rule, sample, value)


def _despite_doubt(
    rule: ChannelLimit, sample: Sample, value: float, raised: Container[Cause]
) -> Alert | None:
    """Return the alert of a limit that a bad reading's number breaks."""
    channel, limit = rule.channel, rule.limit
    if sample.inhibited_s or not limit.breached_by(value):
        return None
    # The channel's own sender cannot show that another sender's gas has gone.
    latches = sample.quality is Quality.OTHER_SENDER and limit.raises == "alarm"
    if value >= channel.full_scale:
        # A gas has its own alarm for that. Its limits stay free to sound if the reading returns during a hush.
        if channel.hazardous and rule.cause not in raised:
            return None
        return rule.alert(channel.high, "is over its range, so it counts as", latches)
    is_bottom = sample.quality is Quality.UNDER_RANGE and value == channel.low  # its device gave no number
    return rule.alert(value, "is under its range, so it counts as" if is_bottom else "", latches)


def _not_breached(rule: ChannelLimit, sample: Sample, value: float | None) -> Finding:
    """Return the finding for a limit that is raised, and that this reading does not break."""
    if value is None:
        return _without_a_value(rule.cause, rule.limit, sample)
    if rule.eased.breached_by(value):
        side = "below" if rule.limit.side == "high" else "above"
        return Unsure(rule.cause, f"it is {side} {rule.eased.value:.6g}")
    return Gone(rule.cause, rule.channel.hold_s, sample.heard_at, rule.channel.severity(rule.limit, value))


def _without_a_value(cause: Cause, limit: Limit, sample: Sample) -> Finding:
    """An index that fresh air leaves not computable is held only while it may still be past its limit."""
    if not (sample.quality is Quality.NOT_COMPUTABLE and sample.channel.derivation):
        return Unsure(cause)
    if sample.least is None or (limit.side == "high" and limit.breached_by(sample.least)):
        return Unsure(cause, "it can be computed")
    return Unknowable(cause)
