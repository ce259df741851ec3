"""A reading that cannot be used is a fault. Over-range on a flammable or toxic gas is an alarm."""

import math
from collections.abc import Iterator
from typing import Self

import numpy as np

from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.checks.base import Check, Finding, Gone, Present, Snapshot, Transient, Unsure, channel_alert
from edge.monitor.inputs import Plan
from edge.monitor.plan.channel import Channel
from edge.monitor.sensors import GOOD, Sample
from edge.monitor.stretch import Stretch, alike
from firmware_bridge.readings import Quality

TROUBLE = {
    Quality.MISSING: "has no reading",
    Quality.INVALID: "is invalid: the sensor sent no finite number, or named another unit; type raw DEVICE",
    Quality.CORRUPT: "is corrupt: check the wiring and the line settings",
    Quality.STALE: "is stale",
    Quality.OFFLINE: "is offline",
    Quality.WARMING: "is warming up",
    Quality.UNDER_RANGE: "is under its range: check its zero, or for a reversed flow",
    Quality.OVER_RANGE: "is over its range",
    Quality.SENSOR_FAULT: "has a sensor fault: check the transmitter and its wire",
    Quality.INHIBITED: "was inhibited",  # only in a log
    Quality.NOT_COMPUTABLE: "was not computable",  # likewise
    Quality.IMPLAUSIBLE: "reads what a mine's air cannot be",
    Quality.OTHER_SENDER: "has changed its sender",
}


class QualityCheck(Check):
    name = "quality check"
    runs_in_calm = False

    def __init__(self, plan: Plan, before: Self | None) -> None:
        self._over_range = {
            channel.name: Cause(Source.SENSOR, Quality.OVER_RANGE, channel.name) for channel in plan.channels
        }
        self.causes = self._over_range.values()

    def examine(self, snapshot: Snapshot) -> Iterator[Finding]:
        for name, sample in snapshot.notable.items():
            if sample.channel.failed_calibration:  # under an inhibit too, which must not keep the power on
                reason = f"{name} failed its calibration, and is out of service until it passes one"
                cause = Cause(Source.SENSOR, "calibration_failed", name)
                yield Transient(channel_alert(cause, "fault", reason))
            if sample.quality is not GOOD:
                yield Unsure(self._over_range[name])
                yield from self._bad_reading(sample)
            elif snapshot.raised and self._over_range[name] in snapshot.raised:
                yield Gone(self._over_range[name], sample.channel.hold_s, sample.heard_at)

    def look_ahead(self, snapshot: Snapshot, stretch: Stretch) -> Stretch:
        for name, sample in snapshot.samples.items():
            numbers = stretch.columns[name].numbers
            if sample.doubted is not None:
                stretch = stretch.first(alike(numbers >= sample.channel.full_scale))
            if self._over_range[name] in snapshot.raised:
                stretch = stretch.first(alike(np.isnan(numbers)))
        return stretch

    def _bad_reading(self, sample: Sample) -> Iterator[Finding]:
        channel, quality, doubted = sample.channel, sample.quality, sample.doubted
        name = channel.name
        cause = Cause(Source.SENSOR, quality, name)
        if sample.inhibited_s:
            minutes = math.ceil(sample.inhibited_s / 60)
            reason = f"{name} is inhibited, and NOT monitored, for {minutes} min more"
            if sample.reading is Quality.INHIBITED and not channel.is_local:
                reason = f"{name} is inhibited at its own gateway, and NOT monitored"
            yield Transient(channel_alert(cause, "warning", reason))
            return
        if channel.derivation and quality in (Quality.INHIBITED, Quality.NOT_COMPUTABLE):
            return  # its source says that it is inhibited, and fresh air is not computable
        if channel.hazardous and doubted is not None and doubted >= channel.full_scale:
            yield Present(self._over_range_alarm(channel))
            if quality is Quality.OVER_RANGE:
                return
        if channel.is_out_of_service and quality is Quality.SENSOR_FAULT and doubted is not None:
            return  # that has its own fault
        reason = f"{name} {TROUBLE[quality]}"
        if quality is Quality.IMPLAUSIBLE and doubted is not None:
            reason += f": {channel.text(doubted)}; check the sensor, its scale and its unit"
        elif sample.trouble:
            reason += f": {sample.trouble}"
        elif channel.is_switch and quality is Quality.INVALID:
            reason = f"{name} is invalid: a switch must read 0 or 1; type raw {channel.device}"
        elif not channel.is_local and not sample.awaited:
            reason = f"{name} has the quality {quality}, and is read from another gateway; type why there"
        # It has no `cuts`: `Proof.lapsed` releases the trips, and lets damaged frames last for a moment.
        yield Transient(Alert(cause, "fault", reason, (name,), expected=sample.awaited))

    def _over_range_alarm(self, channel: Channel) -> Alert:
        return Alert(
            self._over_range[channel.name],
            "alarm",
            f"{channel.name} went over its range",
            (channel.name,),
            latching=True,
            cuts=True,
            value=channel.high,
            unit=channel.unit,
        )
