"""Turning verdicts into the journal's events and batches, so that the card is written about once a minute."""

import msgspec

from edge.journal.records import (
    CLOCK_STEP_S,
    Due,
    ExtraReadings,
    FinishedBatch,
    StoredEvent,
    Summary,
)
from edge.journal.trends import TrendTotals
from edge.monitor.verdict import SEVERITY, ChannelVerdict, Skipped, State, Verdict
from edge.text import printable
from firmware_bridge.readings import Quality

SHORTEST_S = 2.0
LONGEST_S = 50.0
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
    """The rows of consecutive verdicts, and their trends.

    A row is a line of JSON: uptime, state, class, each channel's value or quality, and perhaps ages and extra readings.
    """

    def __init__(self, uptime_s: float, first: Verdict) -> None:
        self._rows = bytearray()
        self._time = first.time or 0.0
        self._began = uptime_s
        # Short at first, or a gateway that keeps crashing would never store a reading.
        self._due = uptime_s + min(max(uptime_s, SHORTEST_S), LONGEST_S)
        self._worst: State = "ok"
        self._last = first
        self._trends = {
            name: TrendTotals(channel.unit, channel.decimals) for name, channel in first.channels.items()
        }

    def add(self, uptime_s: float, verdict: Verdict) -> None:
        """Add the verdict's row, and count its readings in the trends."""
        row: list[object] = [uptime_s, verdict.state, verdict.label]
        inhibited = {}
        doubted = {}
        for name, channel in verdict.channels.items():
            value = trend_value(channel)
            if value is not None:
                self._trends[name].add(value)
            if channel.quality is Quality.GOOD:
                row.append(channel.value)
                continue
            row.append(channel.quality)
            if name in self._trends:
                self._trends[name].troubles.add(channel.quality)
            if channel.value is not None:
                inhibited[name] = channel.value
            elif channel.doubted is not msgspec.UNSET:
                doubted[name] = channel.doubted
        if verdict.skipped:
            self._add_skipped(verdict.skipped)
        # Only a new reading ends a hold time, so a replay must know which of these are old.
        if verdict.warning or verdict.alarm or verdict.skipped or doubted:
            row.append(_ages_s(verdict))
        if inhibited or verdict.skipped or doubted:
            row.append(ExtraReadings(inhibited, verdict.skipped, doubted))
        _encode_into(row, self._rows, -1)
        self._rows += b"\n"
        self._last = verdict
        if SEVERITY[verdict.state] > SEVERITY[self._worst]:
            self._worst = verdict.state

    def hurry(self, uptime_s: float) -> None:
        """Make the batch due soon, since it holds something that must not be lost in a crash."""
        self._due = min(self._due, uptime_s + HURRIED_S)

    def is_full(self, uptime_s: float) -> bool:
        """Say whether it is old enough or large enough to be written."""
        return uptime_s >= self._due or len(self._rows) >= LARGEST_BYTES

    def finish(self, uptime_s: float) -> FinishedBatch:
        """Return the summary and the rows to store."""
        channels = {name: trend.finish() for name, trend in self._trends.items()}
        seconds = round(uptime_s - self._began, 3)
        due = Due(self._last.calibration_due, self._last.bump_due)
        return Summary(self._time, self._began, seconds, self._worst, channels, due), bytes(self._rows)

    def _add_skipped(self, skipped: Skipped) -> None:
        for name, extremes in skipped.extremes.items():
            if trend := self._trends.get(name):
                trend.troubles.add(OVERLOAD)
                for value in extremes:
                    trend.add(value)


def _ages_s(verdict: Verdict) -> dict[str, float]:
    """Return the age of each good reading that is not new."""
    return {
        name: channel.age_s
        for name, channel in verdict.channels.items()
        if channel.age_s and channel.quality is Quality.GOOD
    }


class JournalBatcher:
    """Turns verdicts into the journal's events and batches. It is pure: the caller gives the times and writes."""

    def __init__(self) -> None:
        self._batch: Batch | None = None
        self._clock_offset: float | None = None
        self._extremes: dict[str, tuple[float, float]] = {}  # of each channel, since it was last all right

    def note(
        self, uptime_s: float, verdict: Verdict, *, flush: bool = False
    ) -> tuple[list[StoredEvent], FinishedBatch | None]:
        """Add a verdict. Return the events to write now, and the batch before this verdict if that is complete."""
        time = verdict.time or 0.0
        events = []
        step_s = 0.0 if self._clock_offset is None else time - uptime_s - self._clock_offset
        self._clock_offset = time - uptime_s
        clock_stepped = abs(step_s) > CLOCK_STEP_S
        if clock_stepped:
            events.append(
                StoredEvent(0, time, uptime_s, "clock", "", f"the clock stepped by {step_s:+.0f} s", "")
            )
        for event in verdict.events:
            channels = " ".join(event.channels)
            text = printable(event.text)
            events.append(
                StoredEvent(0, time, uptime_s, event.kind, channels, text, printable(event.by), event.data)
            )

        finished = None
        if self._batch and (flush or clock_stepped or self._batch.is_full(uptime_s)):
            finished = self._batch.finish(uptime_s)
            self._batch = None
        if self._batch is None:
            self._batch = Batch(uptime_s, verdict)
        self._batch.add(uptime_s, verdict)
        if self._has_new_peak(verdict):
            self._batch.hurry(uptime_s)
        return events, finished

    def _has_new_peak(self, verdict: Verdict) -> bool:
        """Say whether a channel in a warning or alarm has gone further than before, either way."""
        if not (verdict.warning or verdict.alarm):
            self._extremes.clear()
            return False
        found = any(event.kind == "alarm" for event in verdict.events)
        skipped = verdict.skipped.extremes if verdict.skipped else {}
        for name, channel in verdict.channels.items():
            if not (channel.warning or channel.alarm):
                self._extremes.pop(name, None)
                continue
            value = trend_value(channel)
            if value is None:
                continue
            before = self._extremes.get(name, ())
            values = [value, *skipped.get(name, ()), *before]
            self._extremes[name] = min(values), max(values)
            if self._extremes[name] != before:
                found = True
        return found
