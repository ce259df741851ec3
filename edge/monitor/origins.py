"""What it means when a reload or a restart gives a channel another sensor or calibration."""

from collections.abc import Mapping, Sequence

from edge.monitor.alerts import Alerts
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.channel import Channel
from edge.monitor.memory import Origin
from edge.monitor.output import Scope


class Origins:
    def __init__(self, alerts: Alerts, saved: dict[str, Origin]) -> None:
        self.by_channel = saved
        self._alerts = alerts

    def configure(self, channels: Sequence[Channel], scope: Scope) -> set[str]:
        """Latch each alarm whose channel has changed, fault each lost calibration, and return the changed channels."""
        before, changed = self.by_channel, changed_channels(self.by_channel, channels)
        # Another sensor, or another calibration, says nothing of the gas that the old one saw.
        self._alerts.latch(lambda alert: not changed.isdisjoint(scope.channels_behind(alert)))
        had_one = {origin.signature for origin in before.values() if origin.calibrated}
        ever_had_one = had_one | {origin.signature for origin in before.values() if origin.lost_calibration}
        self.by_channel = {}
        for channel in channels:
            name, cause = channel.name, Cause(Source.SENSOR, "calibration_lost", channel.name)
            if channel.calibrated:
                self._alerts.release([cause])
            elif channel.signature in had_one:
                reason = f"the calibration of {name} is lost; calibrate it, or put calibration.json back"
                self._alerts.raise_latched(
                    Alert(cause, "fault", reason, (name,), latching=True, cuts=True, needs_reset=True)
                )
            lost = channel.signature in ever_had_one and not channel.calibrated
            self.by_channel[name] = Origin(
                channel.signature, channel.zero, channel.gain, channel.calibrated, lost
            )
        return changed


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
        if differs or (channel.derivation and not changed.isdisjoint(channel.derivation.names)):
            changed.add(channel.name)
    return changed
