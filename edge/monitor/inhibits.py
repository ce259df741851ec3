"""Channels that are set aside for maintenance, and the record of the gas that they see meanwhile."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from edge.errors import UserError
from edge.monitor.causes import Cause, Source
from edge.monitor.events import Details, Event
from edge.monitor.inputs import Inhibit
from edge.monitor.sensors import Sample
from edge.monitor.stretch import Stretch
from firmware_bridge.readings import Quality

LONGEST_INHIBIT_S = 8 * 3600


@dataclass
class Inhibited:
    """One channel's inhibit."""

    until: float
    peak: float | None = None  # the worst value past a limit
    peak_text: str = ""
    unit: str = ""
    severity: float = -math.inf
    recorded_severity: float = -math.inf


class Inhibits:
    """The running inhibits, by channel."""

    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._inhibited: dict[str, Inhibited] = {}

    def begin(self, now: float, command: Inhibit) -> None:
        """Start or renew an inhibit, or end it if its length is zero."""
        name, seconds, by, note = command
        if not 0 <= seconds <= LONGEST_INHIBIT_S:
            raise UserError(f"An inhibit lasts at most {LONGEST_INHIBIT_S // 60} minutes.")
        if seconds:
            inhibited = self._inhibited.setdefault(name, Inhibited(now))  # a renewal keeps its peak
            inhibited.until = now + seconds
            text = f"{name} inhibited for {seconds:g} s"
            self._events.append(Event("inhibit", text, (name,), by, Details(seconds=seconds)).with_note(note))
        else:
            self._end(name, "ended by hand", by, note)

    def seconds_left(self, now: float) -> dict[str, float]:
        """End the inhibits that have run out, and return how long each of the others still lasts."""
        left: dict[str, float] = {}
        if not self._inhibited:
            return left
        for name, inhibited in list(self._inhibited.items()):
            if inhibited.until <= now:
                self._end(name, "expired")
            else:
                left[name] = inhibited.until - now
        return left

    def follow(self, samples: Mapping[str, Sample]) -> None:
        """Record an inhibited reading when it first passes a limit, and when it gets markedly worse."""
        for name, inhibited in self._inhibited.items():
            sample = samples.get(name)
            if not sample:
                continue
            severity, value = _past_limit(sample)
            if severity > inhibited.severity:
                inhibited.severity = severity
                inhibited.peak, inhibited.unit = value, sample.channel.unit
                inhibited.peak_text = sample.channel.text(value)
                if severity >= inhibited.recorded_severity + 1:
                    inhibited.recorded_severity = severity
                    self._record_peak(sample, value)

    def quiet_rows(self, stretch: Stretch) -> int:
        """Return how many rows are quiet: none while an inhibit runs, since it records their gas."""
        return 0 if self._inhibited else stretch.rows

    def _record_peak(self, sample: Sample, value: float) -> None:
        name, unit = sample.channel.name, sample.channel.unit
        cause = (
            Cause(Source.SENSOR, Quality.OVER_RANGE, name) if sample.reading is Quality.OVER_RANGE else None
        )
        over = "over its range of " if cause else ""
        text = f"{name} read {over}{sample.channel.text(value)} while it was inhibited"
        self._events.append(Event("peak", text, (name,), data=Details(cause, peak=value, unit=unit)))

    def _end(self, name: str, how: str, by: str = "", note: str = "") -> None:
        each = self._inhibited.pop(name, Inhibited(0))
        text = f"{name} inhibit {how}"
        if each.peak is not None:
            text += f"; its peak was {each.peak_text}"
        data = Details(peak=each.peak, unit=each.unit)
        self._events.append(Event("inhibit", text, (name,), by, data).with_note(note))


def _past_limit(sample: Sample) -> tuple[float, float]:
    """Return the reading's severity and value. The severity is minus infinity if it breaks no limit."""
    channel = sample.channel
    value = sample.doubted if sample.value is None else sample.value
    if sample.reading is Quality.OVER_RANGE and channel.hazardous:
        return math.inf, channel.high
    if value is None:
        return -math.inf, 0.0
    severities = (channel.severity(limit, value) for limit in channel.limits if limit.breached_by(value))
    return max(severities, default=-math.inf), value
