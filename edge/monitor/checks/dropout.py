"""A flammable gas that falls from past a limit to nearly zero is a latched alarm.

A dead or flooded catalytic head reads zero, and real gas never vanishes between two samples. That does
not hold in a slow log, whose samples are minutes apart.
"""

from collections.abc import Iterator
from typing import Self

from edge.model.card import Floats
from edge.monitor.causes import Cause, Source
from edge.monitor.checks.base import Check, Finding, Gone, Present, Snapshot, Unsure, channel_alert
from edge.monitor.inputs import Plan
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.limits import Limit
from edge.monitor.stretch import Stretch, leading
from firmware_bridge.readings import Quality


class DropoutCheck(Check):
    name = "dead-sensor check"
    runs_in_calm = False  # a calm channel is not past a limit, and was not at its last reading

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._highs = {
            channel.name: [limit for limit in channel.limits if limit.side == "high"]
            for channel in plan.channels
            if channel.flammable
        }
        self._causes = {name: Cause(Source.SENSOR, "fell", name) for name in self._highs}
        self.causes = self._causes.values()
        # Whether each channel's last believable value was past a limit, with the next one soon to follow.
        self._was_high: dict[str, bool] = dict(before._was_high) if before else {}

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        for name, highs in self._highs.items():
            sample = snapshot.notable.get(name)
            if not sample:
                continue
            if name not in self._was_high:  # after a start, the saved alarms tell
                self._was_high[name] = any(snapshot.persists(limit.cause(name)) for limit in highs)
            cause = self._causes[name]
            value = sample.doubted if sample.quality is Quality.WARMING else sample.value
            if value is None:
                yield Unsure(cause)
                continue

            fell = self._was_high[name] and _is_nearly_zero(sample.channel, highs, value)
            is_high = any(limit.breached_by(value) for limit in highs)
            if name not in snapshot.good:
                # Test gas raises nothing, but real gas that was there before an inhibit must be seen to fall.
                is_test_gas = is_high and sample.inhibited_s
                if not fell and not is_test_gas:
                    self._was_high[name] = is_high and not sample.sparse
                yield Unsure(cause)
                continue

            self._was_high[name] = is_high and not sample.sparse
            if fell:
                reason = f"{name} fell from past its limit to nearly zero in one sample; check the sensor"
                yield Present(channel_alert(cause, "alarm", reason, latching=True))
            elif cause in snapshot.raised:
                yield Gone(cause, sample.channel.hold_s, sample.heard_at)

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        for name, highs in self._highs.items():
            sample = snapshot.samples[name]
            has_just_fallen = name in snapshot.good and snapshot.persists(self._causes[name])
            if has_just_fallen or sample.quality is Quality.WARMING:
                return stretch.first(0)
            if name in snapshot.good:
                stretch = stretch.first(
                    _rows_with_no_fall(sample.channel, highs, stretch.columns[name].numbers)
                )
        return stretch


def _rows_with_no_fall(channel: Channel, highs: list[Limit], values: Floats) -> int:
    """Return how many rows come before the first that is about zero, with any before it past a limit."""
    first_high = min((leading(~limit.breaches(values)) for limit in highs), default=len(values))
    return first_high + leading(values[first_high:].round(9) > _zero_band(channel, highs))


def _zero_band(channel: Channel, highs: list[Limit]) -> float:
    # On a wide range the drift can reach the limit, so it is capped.
    band = min([channel.drift, *(limit.value / 2 for limit in highs)])
    return max(band, 1e-7)


def _is_nearly_zero(channel: Channel, highs: list[Limit], value: float) -> bool:
    """Return whether the value is within the drift of zero, either corrected or raw."""
    raw = value / channel.gain + channel.zero
    return round(min(value, raw), 9) < _zero_band(channel, highs)
