"""Turning the monitor's verdicts and their events into the journal's records."""

from edge.journal.batch import Batch, trend_value
from edge.journal.records import Event, Summary
from edge.monitor.verdict import Verdict
from edge.text import printable

CLOCK_STEP_S = 2.0


class JournalBatcher:
    """Pure, like the monitor: the caller gives the times and does the writing."""

    def __init__(self) -> None:
        self._batch: Batch | None = None
        self._clock_offset: float | None = None
        self._extremes: dict[str, tuple[float, float]] = {}  # of each channel, since it was last all right

    def note(
        self, uptime_s: float, verdict: Verdict, *, flush: bool = False
    ) -> tuple[list[Event], tuple[Summary, bytes] | None]:
        """Events to write now, and the batch before this verdict if that is complete."""
        time, finished = verdict.time or 0.0, None
        events = []
        step = 0.0 if self._clock_offset is None else time - uptime_s - self._clock_offset
        self._clock_offset = time - uptime_s
        if stepped := abs(step) > CLOCK_STEP_S:
            events.append(Event(0, time, uptime_s, "clock", "", f"the clock stepped by {step:+.0f} s", ""))
        if self._batch and (flush or stepped or self._batch.is_full(uptime_s)):
            finished, self._batch = (self._batch.summary(uptime_s), bytes(self._batch.rows)), None
        self._batch = self._batch or Batch(uptime_s, verdict)
        self._batch.add(uptime_s, verdict)
        if self._has_new_peak(verdict):
            self._batch.hurry(uptime_s)
        events += [
            Event(0, time, uptime_s, e.kind, " ".join(e.channels), printable(e.text), printable(e.by), e.data)
            for e in verdict.events
        ]
        return events, finished

    def _has_new_peak(self, verdict: Verdict) -> bool:
        """Whether a channel in a warning or alarm has gone further than before, either way."""
        if not (verdict.warning or verdict.alarm):
            self._extremes.clear()
            return False
        found = any(event.kind == "alarm" for event in verdict.events)
        skipped = verdict.skipped.extremes if verdict.skipped else {}
        for name, channel in verdict.channels.items():
            if not (channel.warning or channel.alarm):
                self._extremes.pop(name, None)
            elif (value := trend_value(channel)) is not None:
                before = self._extremes.get(name)
                values = [value, *skipped.get(name, ()), *(before or ())]
                self._extremes[name] = min(values), max(values)
                found = found or self._extremes[name] != before
        return found
