"""Gathering verdicts into a batch, so that the card is written about once a minute."""

import math

import msgspec

from edge.journal.records import ExtraReadings, Summary, Trend
from edge.monitor.verdict import SEVERITY, ChannelVerdict, State, Verdict
from firmware_bridge.readings import Quality

SHORTEST_S, LONGEST_S = 2.0, 50.0
HURRIED_S = 0.5  # with the wait for the next verdict, that is on the disk within 2 s
LARGEST_BYTES = 256 << 10
OVERLOAD = "overload"  # among a trend's troubles
# Any other number in doubt may be far off the scale, and would spoil a trend.
COUNTS_IN_A_TREND = (Quality.WARMING, Quality.OTHER_SENDER, Quality.SENSOR_FAULT)

_encode_into = msgspec.json.Encoder().encode_into


def trend_value(channel: ChannelVerdict) -> float | None:
    """Return the number that counts in a channel's trend and its peaks."""
    if channel.doubted is msgspec.UNSET or channel.quality not in COUNTS_IN_A_TREND:
        return channel.value
    return channel.doubted


class Batch:
    """A row is a line of JSON: uptime, state, class, each channel's value or quality, and perhaps ages and marks."""

    def __init__(self, uptime_s: float, first: Verdict) -> None:
        self.rows = bytearray()
        self._time, self._began = first.time or 0.0, uptime_s
        # Short at first, or a gateway that keeps crashing would never store a reading.
        self._due = uptime_s + min(max(uptime_s, SHORTEST_S), LONGEST_S)
        self._worst: State = "ok"
        self._units = {name: channel.unit for name, channel in first.channels.items()}
        self._totals = {
            name: [0, math.inf, 0.0, -math.inf] for name in first.channels
        }  # count, low, sum, high
        self._troubles: set[tuple[str, str]] = set()

    def add(self, uptime_s: float, verdict: Verdict) -> None:
        row: list[object] = [uptime_s, verdict.state, verdict.label]
        inhibited, doubted = {}, {}
        for name, channel in verdict.channels.items():
            if (value := trend_value(channel)) is not None:
                self._count(name, value)
            if channel.quality is Quality.GOOD:
                row.append(channel.value)
                continue
            row.append(channel.quality)
            self._troubles.add((name, channel.quality))
            if channel.value is not None:
                inhibited[name] = channel.value
            elif channel.doubted is not msgspec.UNSET:
                doubted[name] = channel.doubted
        for name, extremes in verdict.skipped.extremes.items() if verdict.skipped else ():
            if name in self._totals:
                self._troubles.add((name, OVERLOAD))
                for value in extremes:
                    self._count(name, value)
        # Only a new reading ends a hold time, so a replay must know which of these are old.
        if verdict.warning or verdict.alarm or verdict.skipped or doubted:
            row.append(
                {n: c.age_s for n, c in verdict.channels.items() if c.age_s and c.quality is Quality.GOOD}
            )
        if inhibited or verdict.skipped or doubted:
            row.append(ExtraReadings(inhibited, verdict.skipped, doubted))
        _encode_into(row, self.rows, -1)
        self.rows += b"\n"
        if SEVERITY[verdict.state] > SEVERITY[self._worst]:
            self._worst = verdict.state

    def hurry(self, uptime_s: float) -> None:
        """It holds something that must not be lost in a crash."""
        self._due = min(self._due, uptime_s + HURRIED_S)

    def is_full(self, uptime_s: float) -> bool:
        return uptime_s >= self._due or len(self.rows) >= LARGEST_BYTES

    def summary(self, until_s: float) -> Summary:
        channels = {}
        for (name, unit), (count, low, total, high) in zip(
            self._units.items(), self._totals.values(), strict=True
        ):
            trend = channels[name] = Trend(unit, troubles=sorted(q for n, q in self._troubles if n == name))
            if count:
                trend.count, trend.mean = int(count), float(f"{total / count:.7g}")
                trend.low, trend.high = low, high
        return Summary(self._time, self._began, round(until_s - self._began, 3), self._worst, channels)

    def _count(self, name: str, value: float) -> None:
        totals = self._totals[name]
        totals[0] += 1
        totals[2] += value
        if value < totals[1]:
            totals[1] = value
        if value > totals[3]:
            totals[3] = value
