"""Each channel's readings against its limits."""

from collections.abc import Container, Iterator
from typing import Self

import numpy as np

from edge.model.card import Floats
from edge.monitor.causes import Alert, Cause
from edge.monitor.checks.base import Check, Finding, Gone, Present, Snapshot, Unknowable, Unsure
from edge.monitor.inputs import Plan
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.limits import Limit
from edge.monitor.sensors import Sample
from edge.monitor.stretch import Stretch, alike, leading
from firmware_bridge.readings import Quality


class LimitRule:
    """One limit of one channel, with all that does not change from reading to reading."""

    def __init__(self, channel: Channel, limit: Limit) -> None:
        self.channel = channel
        self.limit = limit
        self.cause = limit.cause(channel.name)
        self.eased = limit.eased(channel.hysteresis(limit))
        self._latches = limit.raises in channel.latch
        self._cuts = channel.cuts_power(limit)
        source = f"cut-off; {limit.clause}" if limit.level == "cutoff" else limit.clause
        self._wording = f"({source})" if channel.is_switch else f"{limit.text('')} ({source})"

    def alert(self, value: float, words: str = "", latches: bool = False) -> Alert:
        """Return the alert for a value that breaks the limit. In its reason, `words` replace the value."""
        name, unit = self.channel.name, self.channel.unit
        if self.channel.is_switch:
            words = "is on" if value else "is off"
        return Alert(
            self.cause,
            self.limit.raises,
            f"{name} {words or self.channel.text(value)} {self._wording}",
            (name,),
            latching=self._latches or latches,
            cuts=self._cuts,
            value=None if self.channel.is_switch else value,  # it has no peak
            unit=unit,
            severity=self.channel.severity(self.limit, value),
            lets_power_return=self.limit.lets_power_return,
        )


class LimitCheck(Check):
    name = "limit check"
    runs_in_calm = False

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._rules = {
            channel.name: [LimitRule(channel, limit) for limit in channel.limits] for channel in plan.channels
        }
        self.causes = [rule.cause for rules in self._rules.values() for rule in rules]

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        good, raised = snapshot.good, snapshot.raised
        for name, sample in snapshot.notable.items():
            value = good.get(name)
            words = ""  # written once for all the limits that it breaks
            for rule in self._rules[name]:
                alert = None
                if value is not None and rule.limit.breached_by(value):
                    words = words or rule.channel.text(value)
                    alert = rule.alert(value, words)
                elif sample.doubted is not None:
                    alert = _alert_of_bad_reading(rule, sample, sample.doubted, raised)
                if alert:
                    yield Present(alert)
                elif raised and rule.cause in raised:
                    yield _not_breached(rule, sample, value)

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        rows = stretch.rows
        for name, sample in snapshot.samples.items():
            numbers = stretch.columns[name].numbers
            for rule in self._rules[name]:
                rows = min(rows, _quiet_rows(rule, sample, numbers, rule.cause in snapshot.raised))
        return stretch.first(rows)

    def pass_over(self, stretch: Stretch) -> Iterator[Present]:
        for name, values in stretch.good().items():
            for rule in self._rules[name]:
                if rule.limit.breached_by(values.item(0)):
                    yield Present(rule.alert(values[rule.limit.breaches(values)].item(-1)))


def _quiet_rows(rule: LimitRule, sample: Sample, numbers: Floats, is_raised: bool) -> int:
    """Return in how many rows the limit's alert stays as it is. `sample` is that of row 0."""
    if sample.value is not None and rule.limit.breached_by(sample.value):
        return leading(rule.eased.breaches(numbers))  # noise within the hysteresis only holds it
    rows = alike(rule.limit.breaches(numbers))
    if sample.doubted is not None:
        return min(rows, alike(numbers >= rule.channel.full_scale))
    if not is_raised:
        return rows
    if sample.is_not_computable():  # then the finding depends on `least`
        return 0
    return min(rows, alike(rule.eased.breaches(numbers)), alike(np.isnan(numbers)))


def _alert_of_bad_reading(
    rule: LimitRule, sample: Sample, value: float, raised: Container[Cause]
) -> Alert | None:
    """Return the limit's alert, if the number in a bad reading breaks it."""
    channel, limit = rule.channel, rule.limit
    if sample.inhibited_s or not limit.breached_by(value):
        return None
    # The channel's own sender cannot show that another sender's gas has gone.
    latches = sample.quality is Quality.OTHER_SENDER and limit.raises == "alarm"
    if value >= channel.full_scale:
        # A gas has its own alarm for that. Its limits stay free to sound if the reading returns while it is silenced.
        if channel.hazardous and rule.cause not in raised:
            return None
        return rule.alert(channel.high, "is over its range, so it counts as", latches)
    if sample.quality is Quality.UNDER_RANGE and value == channel.low:  # its device gave no number
        return rule.alert(value, "is under its range, so it counts as", latches)
    return rule.alert(value, latches=latches)


def _not_breached(rule: LimitRule, sample: Sample, value: float | None) -> Finding:
    """Return the finding for a limit that is raised, and that this reading does not break."""
    if value is None:
        return _without_a_value(rule, sample)
    if rule.eased.breached_by(value):
        return Unsure(rule.cause, f"it is {rule.limit.safe_side_word} {rule.eased.value:.6g}")
    return Gone(rule.cause, rule.channel.hold_s, sample.heard_at, rule.channel.severity(rule.limit, value))


def _without_a_value(rule: LimitRule, sample: Sample) -> Finding:
    """Return the finding for a limit that is raised, while its channel has no good value."""
    if not sample.is_not_computable():
        return Unsure(rule.cause)
    # An index that fresh air leaves not computable is held only while it may still be past its limit.
    if sample.least is None or (rule.limit.side == "high" and rule.limit.breached_by(sample.least)):
        return Unsure(rule.cause, "it can be computed")
    return Unknowable(rule.cause)
