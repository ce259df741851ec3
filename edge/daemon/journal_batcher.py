"""Turning the monitor's verdicts and their events into the journal's records."""

from edge.journal.batch import Batch, trend_value
from edge.journal.records import Event, FinishedBatch
from edge.monitor.verdict import Verdict
from edge.text import printable

CLOCK_STEP_S = 2.0


class JournalBatcher:
    """Turns verdicts into the journal's events and batches. It is pure: the caller gives the times and writes."""

    def __init__(self) -> None:
        self._batch: Batch | None = None
        self._clock_offset: float | None = None
        self._extremes: dict[str, tuple[float, float]] = {}  # of each channel, since it was last all right

    def note(
        self, uptime_s: float, verdict: Verdict, *, flush: bool = False
    ) -> tuple[list[Event], FinishedBatch | None]:
        """Add a verdict. Return the events to write now, and the batch before this verdict if that is complete."""
        time = verdict.time or 0.0
        events = []
        step_s = 0.0 if self._clock_offset is None else time - uptime_s - self._clock_offset
        self._clock_offset = time - uptime_s
        clock_stepped = abs(step_s) > CLOCK_STEP_S
        if clock_stepped:
            events.append(Event(0, time, uptime_s, "clock", "", f"the clock stepped by {step_s:+.0f} s", ""))
        for event in verdict.events:
            channels = " ".join(event.channels)
            text = printable(event.text)
            events.append(
                Event(0, time, uptime_s, event.kind, channels, text, printable(event.by), event.data)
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
