"""A sensor that has stayed on one value for too long is a warning. It cuts nothing, and its readings still count."""

from collections.abc import Iterator
from typing import Self

from edge.durations import duration_text
from edge.monitor.causes import FROZEN, Cause, Source
from edge.monitor.checks.base import Check, Finding, Gone, Present, Snapshot, channel_alert
from edge.monitor.inputs import Plan
from edge.monitor.stretch import Stretch


class FrozenCheck(Check):
    name = "frozen-sensor check"
    quick = False  # so its failure cuts no power; the sensors count the time in every frame
    runs_in_calm = False  # a sensor's calm ends when it becomes frozen

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._causes = {channel.name: Cause(Source.SENSOR, FROZEN, channel.name) for channel in plan.channels}
        self.causes = self._causes.values()

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        for name, sample in snapshot.notable.items():
            if name not in snapshot.good:
                continue
            if sample.frozen:
                channel = sample.channel
                reason = (
                    f"{name} seems frozen: it has read {channel.text(snapshot.good[name])} "
                    f"for {duration_text(channel.frozen_s)} or more; test the sensor"
                )
                yield Present(channel_alert(self._causes[name], "warning", reason))
            elif snapshot.raised and self._causes[name] in snapshot.raised:
                yield Gone(self._causes[name], 0.0, snapshot.now)

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        return stretch  # each sensor has already cut it where it may freeze or move
