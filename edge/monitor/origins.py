"""What it means when a reload or a restart gives a channel another sensor, calibration or sender."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.channel import Channel
from edge.monitor.memory import Origin
from edge.monitor.output import Scope


class Origins:
    def __init__(self, alerts: Alerts, saved: dict[str, Origin]) -> None:
        self.by_channel = saved
        self._alerts, self._is_start = alerts, True

    def with_lost_calibrations(self, channels: Sequence[Channel]) -> list[Channel]:
        """Return the channels, each with its sensor's last correction or failure until there is a new one."""
        last = {
            o.signature: o
            for o in self.by_channel.values()
            if o.calibrated or o.lost_calibration or o.failed_calibration
        }
        found = []
        for channel in channels:
            if not channel.calibrated:
                if old := last.get(channel.signature):
                    channel = replace(channel, zero=old.zero, gain=old.gain, latch=channel.latch | {"alarm"})
                # Under any new settings too, since they do not prove that the sensor is another one.
                if any(o and o.failed_calibration for o in (old, self.by_channel.get(channel.name))):
                    channel = replace(channel, failed_calibration=True)
            found.append(channel)
        return found

    def configure(self, channels: Sequence[Channel], scope: Scope, time: float) -> set[str]:
        """Latch each alarm whose channel has changed, fault each lost calibration, and return the changed channels."""
        before, changed = self.by_channel, changed_channels(self.by_channel, channels)
        # Another sensor, or another calibration, says nothing of the gas that the old one saw.
        self._alerts.latch(lambda alert: not changed.isdisjoint(scope.channels_behind(alert)))
        if self._is_start:  # a reload has the last readings to try new limits on, and a start has none
            limits = {channel.name: _limits(channel) for channel in channels}
            edited = {name for name, origin in before.items() if origin.limits != limits.get(name)}
            self._alerts.latch(lambda alert: not edited.isdisjoint(alert.channels))
        by_sensor = {origin.signature: origin for origin in before.values()}
        self.by_channel = {
            channel.name: self._origin(channel, by_sensor.get(channel.signature), time)
            for channel in channels
        }
        self._is_start = False
        return changed

    def note_sender(self, name: str, sender: str, headings: Mapping[str, str]) -> None:
        old = self.by_channel[name]
        if (old.sender, old.headings) != (sender, headings):
            new = structs.replace(old, sender=sender, headings=dict(headings))
            self.by_channel = self.by_channel | {name: new}

    def _origin(self, channel: Channel, old: Origin | None, time: float) -> Origin:
        name, cause = channel.name, Cause(Source.SENSOR, "calibration_lost", channel.name)
        if channel.calibrated:
            self._alerts.release([cause])
        elif old and old.calibrated:
            reason = f"the calibration of {name} is lost; calibrate it, or put calibration.json back"
            self._alerts.raise_latched(
                Alert(cause, "fault", reason, (name,), latching=True, cuts=True, needs_reset=True)
            )
        # A start takes any sender, unless that would let it clear what another one raised.
        is_raised = any(name in state.alert.channels for state in self._alerts.states.values())
        known = old if is_raised or not self._is_start else None
        return Origin(
            channel.signature,
            channel.zero,
            channel.gain,
            channel.calibrated,
            lost_calibration=bool(
                old and (old.calibrated or old.lost_calibration) and not channel.calibrated
            ),
            failed_calibration=channel.failed_calibration,
            first_used=old.first_used if old else time,
            sender=known.sender if known else "",
            headings=known.headings if known else {},
            limits=_limits(channel),
        )


def _limits(channel: Channel) -> tuple[str, ...]:
    return tuple(f"{limit.level} {limit.text('')}" for limit in channel.limits)


def changed_channels(before: Mapping[str, Origin], channels: Sequence[Channel]) -> set[str]:
    """Return those in which the same air may now give another number."""
    changed: set[str] = set()
    for channel in channels:
        old = before.get(channel.name)
        differs = old and (old.signature, old.zero, old.gain) != (
            channel.signature,
            channel.zero,
            channel.gain,
        )
        is_lost = old and old.calibrated and not channel.calibrated
        if differs or is_lost or (channel.derivation and not changed.isdisjoint(channel.derivation.names)):
            changed.add(channel.name)
    return changed
