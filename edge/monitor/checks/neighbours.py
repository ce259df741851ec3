"""Two neighbouring sensors that are both at their warning are an alarm, as 30 CFR 75.351(c)(7) has it for CO."""

from collections.abc import Iterator
from typing import Self

from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Check, Finding, Gone, Present, Snapshot, Unsure
from edge.monitor.checks.limits import LimitRule
from edge.monitor.inputs import Plan
from edge.monitor.plan.channel import Channel
from edge.monitor.sensors import Sample
from edge.monitor.stretch import Stretch, leading


class NeighbourCheck(Check):
    name = "neighbour check"

    def __init__(self, plan: Plan, before: Self | None) -> None:
        channels = {channel.name: channel for channel in plan.channels}
        pairs = {tuple(sorted((name, other))) for name in channels for other in channels[name].neighbours}
        self._pairs = {
            Cause(Source.LIMIT, "neighbours", "+".join(pair)): [_warning(channels[name]) for name in pair]
            for pair in sorted(pairs)
        }
        self.causes = self._pairs.keys()
        self.runs_in_calm = bool(pairs)

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        for cause, rules in self._pairs.items():
            if any(rule.channel.name not in snapshot.samples for rule in rules):
                continue  # in an overload, where a new warning brings a full verdict
            past = [_value_past(rule, snapshot.samples[rule.channel.name]) for rule in rules]
            if len(values := [value for value in past if value is not None]) == len(rules):
                yield Present(_alarm(cause, rules, values))
            elif cause in snapshot.raised:
                yield _not_both(cause, rules, snapshot)

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        for cause, rules in self._pairs.items():
            first, second = (
                rule.limit.breaches(stretch.columns[rule.channel.name].numbers) for rule in rules
            )
            stretch = stretch.first(0 if cause in snapshot.raised else leading(~(first & second)))
        return stretch


def _warning(channel: Channel) -> LimitRule:
    return LimitRule(channel, next(limit for limit in channel.limits if limit.level == "warning"))


def _value_past(rule: LimitRule, sample: Sample) -> float | None:
    """Return the sample's number if it breaks the limit. That of a bad reading counts, and test gas does not."""
    value = sample.doubted if sample.value is None else sample.value
    return value if value is not None and not sample.inhibited_s and rule.limit.breached_by(value) else None


def _alarm(cause: Cause, rules: list[LimitRule], values: list[float]) -> Alert:
    """Return the pair's alarm. It cuts the power and latches as the channels' own alarms do."""
    channels = [rule.channel for rule in rules]
    readings = list(zip(channels, rules, values, strict=True))
    both = " and ".join(f"{channel.name} {channel.text(value)}" for channel, _, value in readings)
    severity, value, unit = max(
        (each.severity(rule.limit, value), value, each.unit) for each, rule, value in readings
    )
    return Alert(
        cause,
        "alarm",
        f"{both} are neighbours, and both are past their warning",
        tuple(channel.name for channel in channels),
        latching=any("alarm" in channel.latch for channel in channels),
        cuts=any(
            limit.level == "alarm" and each.cuts_power(limit) for each in channels for limit in each.limits
        ),
        value=value,
        unit=unit,
        severity=severity,
    )


def _not_both(cause: Cause, rules: list[LimitRule], snapshot: Snapshot) -> Finding:
    """Return the finding for a raised pair. It ends only on good readings of both."""
    samples = [snapshot.samples[rule.channel.name] for rule in rules]
    values = [snapshot.good.get(rule.channel.name) for rule in rules]
    if len(good := [value for value in values if value is not None]) < len(rules):
        return Unsure(cause)
    if all(rule.eased.breached_by(value) for rule, value in zip(rules, good, strict=True)):
        return Unsure(cause, "one is clear of its warning")
    return Gone(cause, max(each.channel.hold_s for each in samples), min(each.heard_at for each in samples))
