"""What one channel's readings raise and clear."""

from edge.monitor.alerts import Alert, Alerts, Phase
from edge.monitor.channel import Channel
from edge.text import amount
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
}


class Watch:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._over_range = f"channel:{channel.name}:over_range"
        self._limits = [
            (
                f"channel:{channel.name}:{limit.side}:{limit.level}",
                limit,
                limit.eased(channel.hysteresis(limit)),
            )
            for limit in channel.limits
        ]
        self._fell = f"channel:{channel.name}:fell"
        self._was_high: bool | None = None  # None until the first reading after a start or a reload
        self.keys = [self._over_range, self._fell, *(key for key, _, _ in self._limits)]

    def good(self, value: float, now: float, heard_at: float, alerts: Alerts) -> None:
        channel, lives = self._channel, alerts.lives
        if self._over_range in lives:
            alerts.gone(self._over_range, now, channel.hold_s, heard_at)
        if channel.quantity == "ch4":
            self._mind_a_fall(value, now, heard_at, alerts)
        for key, limit, eased in self._limits:
            if limit.breached_by(value):
                reason = f"{channel.name} {amount(value, channel.unit)} {limit.text('')} ({limit.clause})"
                alerts.present(Alert(key, limit.level, reason, (channel.name,), limit.level in channel.latch))
            elif key in lives and eased.breached_by(value):
                side = "below" if limit.side == "high" else "above"
                lives[key].waits_for = f"it is {side} {eased.value:.6g}"
                alerts.unsure(key)
            elif key in lives:
                alerts.gone(key, now, channel.hold_s, heard_at)

    def not_computable(self, least: float | None, alerts: Alerts) -> None:
        """No fault, since fresh air gives it. What was raised is held while the index may still be past its limit."""
        for key, limit, _ in self._limits:
            if least is not None and not (limit.side == "high" and limit.breached_by(least)):
                alerts.unknowable(key)
            elif key in alerts.lives:
                alerts.lives[key].waits_for = "it can be computed"

    def inhibited(self) -> None:
        self._was_high = False  # it may fall slowly, unseen

    def _mind_a_fall(self, value: float, now: float, heard_at: float, alerts: Alerts) -> None:
        """Real methane never vanishes between two samples. A dead or flooded catalytic sensor reads zero."""
        channel, was = self._channel, self._was_high
        if was is None:
            lives = (alerts.lives.get(key) for key, _, _ in self._limits)
            was = any(life and life.phase is Phase.ON for life in lives)
        is_zero = was and min(value, value / channel.gain + channel.zero) < 1e-7  # corrected, or raw
        if is_zero and alerts.was_in_alarm:
            reason = f"{channel.name} fell from past its limit to zero in one sample; check the sensor"
            alerts.present(Alert(self._fell, "alarm", reason, (channel.name,), latching=True))
        else:
            alerts.gone(self._fell, now, channel.hold_s, heard_at)
        self._was_high = any(limit.side == "high" and limit.breached_by(value) for limit in channel.limits)

    def bad(self, quality: Quality, trouble: str, alerts: Alerts) -> Alert | None:
        """The fault that it is, unless it is an alarm."""
        channel, names = self._channel, (self._channel.name,)
        for key in self.keys:
            alerts.unsure(key)
        if quality is Quality.INHIBITED and channel.derivation:  # its source says so
            return None
        if quality is Quality.OVER_RANGE and channel.hazardous:
            reason = f"{channel.name} went over its range of {amount(channel.high, channel.unit)}"
            alerts.present(Alert(self._over_range, "alarm", reason, names, "over_range" in channel.latch))
            return None
        reason = f"{channel.name} {TROUBLE[quality]}{trouble and ': '}{trouble}"
        return Alert(f"channel:{channel.name}:{quality}", "fault", reason, names)
