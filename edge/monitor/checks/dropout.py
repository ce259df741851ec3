"""A dead or flooded catalytic head reads zero, and real gas never vanishes between two samples."""

from collections.abc import Iterator
from typing import Self

from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Air, Check
from edge.monitor.findings import Finding, Gone, Present, Unsure
from edge.monitor.inputs import Plan


class DropoutCheck(Check):
    name = "dead-sensor check"

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._causes = {c.name: Cause(Source.SENSOR, "fell", c.name) for c in plan.channels}
        self._was_high: dict[str, bool] = {}
        self.causes = self._causes.values()

    def examine(self, air: Air) -> Iterator[Finding]:
        for name, sample in air.samples.items():
            channel, cause, value = sample.channel, self._causes[name], air.good.get(name)
            if sample.inhibited_s:
                self._was_high[name] = False  # it may fall slowly, unseen
            if value is None:
                yield Unsure(cause)
            elif channel.quantity == "ch4":
                was_high = self._was_high.get(name)
                if was_high is None:
                    was_high = any(air.persists(limit.cause(name)) for limit in channel.limits)
                is_zero = min(value, value / channel.gain + channel.zero) < 1e-7  # corrected, or raw
                if was_high and is_zero and air.was_in_alarm:
                    reason = f"{name} fell from past its limit to zero in one sample; check the sensor"
                    yield Present(Alert(cause, "alarm", reason, (name,), latching=True, cuts=True))
                else:
                    yield Gone(cause, channel.hold_s, sample.heard_at)
                highs = (limit for limit in channel.limits if limit.side == "high")
                self._was_high[name] = any(limit.breached_by(value) for limit in highs)
