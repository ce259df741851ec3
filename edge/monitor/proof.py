"""What each channel, and the model, can vouch for: that power may stay on, or that it may return."""

import math
from collections.abc import Iterable, Mapping

from edge.monitor.alerts import AlertState, Evidence
from edge.monitor.causes import Alert, Source
from edge.monitor.channel import Channel
from edge.monitor.grader import Grader
from edge.monitor.limits import thresholds
from edge.monitor.sensors import Sample
from edge.text import amount
from firmware_bridge.readings import Quality

DAMAGE_LASTS_S = 2.0
INHIBIT_KEEPS_POWER_S = 30 * 60
MODEL = "the model"  # a witness beside the channels, whose names have no space


class Proof:
    def __init__(self) -> None:
        self.in_gas: set[str] = set()  # the witnesses that are not known to be below the restore level
        self._samples: Mapping[str, Sample] = {}
        self._grader: Grader | None = None
        self._now = 0.0
        self._bad_since: dict[str, float] = {}  # a renewed inhibit does not start this again
        self._damaged_since: dict[str, float] = {}
        self._clear_since = {MODEL: -math.inf}

    def follow(
        self, now: float, samples: Mapping[str, Sample], states: Iterable[AlertState], grader: Grader | None
    ) -> None:
        if samples.keys() != self._samples.keys():
            for name in self._samples.keys() - samples.keys():
                self._bad_since.pop(name, None)
                self._clear_since.pop(name, None)
        self._now, self._samples, self._grader = now, samples, grader
        self.in_gas = set()
        for state in states:
            alert = state.alert
            is_past_restore = alert.cause.source is Source.LIMIT and not alert.lets_power_return
            if state.evidence is not Evidence.GONE and (alert.cuts or is_past_restore):
                self.in_gas.update([MODEL] if alert.cause.source is Source.MODEL else alert.channels)
        for name, sample in samples.items():
            if sample.quality is Quality.GOOD or _is_fresh_air(sample):
                self._bad_since.pop(name, None)
                self._clear_since.setdefault(name, now)
            else:
                self._bad_since.setdefault(name, now)
                self._clear_since.pop(name, None)
        self._damaged_since = {
            name: self._damaged_since.get(name, now) for name in self._bad_since if samples[name].damaged
        }
        self._clear_since.setdefault(MODEL, now)
        for name in self.in_gas:
            self._clear_since.pop(name, None)

    def watched_for(self, alert: Alert) -> list[str]:
        if alert.cause.source is Source.MODEL:
            return [MODEL]
        return [name for name in alert.channels if name in self._samples]

    def unseen_with_new_limits(self, channels: Iterable[Channel]) -> set[str]:
        """Return the channels that a reload gives other limits while there is no good reading to try them on."""
        return {
            channel.name
            for channel in channels
            if channel.name in self._bad_since
            and channel.limits != self._samples[channel.name].channel.limits
        }

    def may_stay(self, name: str) -> bool:
        """Whether the channel's readings are good, or have not been bad for long enough to matter."""
        return name not in self._bad_since or self._now < self._grace_ends(name)

    def is_clear(self, name: str) -> bool:
        """Whether it is good, and below the restore level."""
        return name in self._clear_since

    def is_awaited(self, name: str) -> bool:
        return name not in self.in_gas and name in self._samples and self._samples[name].awaited

    def has_held(self, name: str) -> bool:
        """Whether it has been clear for its hold time, which only a reading can end."""
        if name not in self._clear_since:
            return False
        if name != MODEL:
            heard_at, hold_s = self._samples[name].heard_at, self._samples[name].channel.hold_s
        elif self._grader:
            heard_at = min(
                (self._samples[each].heard_at for each in self._grader.channels), default=self._now
            )
            hold_s = self._grader.hold_s
        else:
            return True
        return heard_at - self._clear_since[name] >= hold_s

    def condition_text(self, name: str) -> str:
        """Say what a witness must do before the power can return."""
        if name not in self._samples:
            return "the model's alarm has ended" if name == MODEL else f"the fault of the {name} has ended"
        channel = self._samples[name].channel
        wanted = ["good"]
        for each in thresholds(channel.limits):
            if limit := each.restore:
                # The hysteresis counts only once a limit has been passed.
                level = limit.eased(channel.hysteresis(limit) if name in self.in_gas else 0).value
                wanted.append(f"{'below' if each.side == 'high' else 'above'} {amount(level, channel.unit)}")
        return f"{name} has been {' and '.join(wanted)} for {channel.hold_s:g} s"

    def deadlines(self) -> list[float]:
        return [self._grace_ends(name) for name in self._bad_since]

    def _grace_ends(self, name: str) -> float:
        sample = self._samples[name]
        if sample.quality is Quality.INHIBITED and (sample.inhibited_s or sample.channel.derivation):
            return self._bad_since[name] + INHIBIT_KEEPS_POWER_S
        if name in self._damaged_since:
            return min(
                self._damaged_since[name] + DAMAGE_LASTS_S, self._bad_since[name] + INHIBIT_KEEPS_POWER_S
            )
        return self._bad_since[name]


def _is_fresh_air(sample: Sample) -> bool:
    return sample.quality is Quality.NOT_COMPUTABLE and sample.channel.derivation is not None
