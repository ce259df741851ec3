"""A dead or flooded catalytic head reads zero, and real gas never vanishes between two samples."""

from collections.abc import Iterator
from typing import Self

from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.channel import Channel
from edge.monitor.checks.base import Snapshot, Check, Finding, Gone, Present, Unsure
from edge.monitor.inputs import Plan
from edge.monitor.limits import Limit
from firmware_bridge.readings import Quality


class DropoutCheck(Check):
    name = "dead-sensor check"

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._highs = {
            channel.name: [limit for limit in channel.limits if limit.side == "high"]
            for channel in plan.channels
            if channel.flammable
        }
        self._causes = {name: Cause(Source.SENSOR, "fell", name) for name in self._highs}
        self._was_high: dict[str, bool] = (
            dict(before._was_high) if before else {}
        )  # at the last believable value
        self.causes = self._causes.values()

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        for name, highs in self._highs.items():
            if not (sample := snapshot.samples.get(name)):
                continue
            channel, cause, value = sample.channel, self._causes[name], sample.value
            if sample.quality is Quality.WARMING:
                value = sample.doubted
            if name not in self._was_high:  # after a start, the saved alarms tell
                self._was_high[name] = any(snapshot.persists(limit.cause(name)) for limit in highs)
            fell = value is not None and self._was_high[name] and _is_nearly_zero(channel, highs, value)
            is_high = value is not None and any(limit.breached_by(value) for limit in highs)
            if name not in snapshot.good:
                # Test gas raises nothing, but real gas that was there before an inhibit must be seen to fall.
                if value is not None and not fell and not (is_high and sample.inhibited_s):
                    self._was_high[name] = is_high
                yield Unsure(cause)
                continue
            self._was_high[name] = is_high
            if fell:
                reason = f"{name} fell from past its limit to nearly zero in one sample; check the sensor"
                yield Present(Alert(cause, "alarm", reason, (name,), latching=True, cuts=True))
            elif cause in snapshot.raised:
                yield Gone(cause, channel.hold_s, sample.heard_at)


def _is_nearly_zero(channel: Channel, highs: list[Limit], value: float) -> bool:
    """Within the drift, corrected or raw. On a wide range the drift can reach the limit, so it is capped."""
    band = min([channel.drift, *(limit.value / 2 for limit in highs)])
    return round(min(value, value / channel.gain + channel.zero), 9) < max(band, 1e-7)
