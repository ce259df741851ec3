"""Which of the journal's readings lie in a period, when the gateway's clock cannot always be trusted.

A gateway with no clock chip starts in 1970, or at the time of its last shutdown, and the network sets its clock later.
What it recorded until then is dated here by the set clock. Otherwise an alarm in that time would be in no shift.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from edge.journal.reader import JournalReader
from edge.journal.records import Span, Stamp, StoredEvent, Summary
from edge.journal.search import SLACK_S, find_ids
from edge.report.records import ClockStep

SET_WITHIN_S = 86_400  # a later step may as well be the mistake
PLAINLY_UNSET = 1e9  # any date before 2001


class UnsetClock(NamedTuple):
    """The time from a start of the daemon to the step that set its clock."""

    start: StoredEvent
    step: StoredEvent

    @property
    def behind_s(self) -> float:
        return self.step.offset_s - self.start.offset_s

    def truly_overlaps(self, span: Span) -> bool:
        return span.overlaps(self.start.time + self.behind_s, self.step.time)

    def seems_to_overlap(self, span: Span) -> bool:
        return span.overlaps(self.start.time, self.step.time - self.behind_s)


class Dating:
    """Finds a period's summaries, and corrects the times of an unset clock."""

    def __init__(self, journal: JournalReader, span: Span) -> None:
        self.journal = journal
        self.span = span
        marks = list(journal.events_in(kinds=("start", "stop", "clock")))
        self._unset = [UnsetClock(*pair) for pair in pairwise(marks) if _sets_the_clock(*pair)]
        self.clock_steps = list(self._steps(marks))
        self.marks = list(self.corrected(iter(marks)))  # each start, stop and step that is left
        self._behind: list[tuple[range, float]] = []  # the ids of an unset clock, and its error
        self.ids = find_ids(journal, span)
        for unset in self._unset:
            if unset.truly_overlaps(span) or unset.seems_to_overlap(span):
                self._take_ids_of(unset)
        self.ids.sort(key=lambda ids: ids.start)

    def corrected(self, events: Iterator[StoredEvent]) -> Iterator[StoredEvent]:
        """Yield the events with their true times. A step that set the clock is then no step, and is left out."""
        starts = [unset.start.seq for unset in self._unset]
        for event in events:
            if index := bisect_right(starts, event.seq):
                unset = self._unset[index - 1]
                if event.seq == unset.step.seq:
                    continue
                if event.seq < unset.step.seq:
                    event = replace(event, time=round(event.time + unset.behind_s, 3))
            yield event

    def summaries(self) -> Iterator[tuple[int, Summary]]:
        """Yield each summary that reaches into the period, with its id and its true time, oldest first."""
        last_id = -1
        for ids in self.ids:
            for number, summary in self.journal.numbered_summaries(ids):
                if number <= last_id:
                    continue
                last_id = number
                summary.time += sum(behind_s for unset_ids, behind_s in self._behind if number in unset_ids)
                if self.span.overlaps(summary.time, summary.time + summary.seconds):
                    yield number, summary

    def _steps(self, marks: list[StoredEvent]) -> Iterator[ClockStep]:
        setting = {unset.step.seq: unset for unset in self._unset}
        for before, event in zip([None, *marks], marks, strict=False):
            if event.kind != "clock":
                continue
            step_s = round(event.offset_s - before.offset_s, 3) if before else None
            if unset := setting.get(event.seq):
                if unset.truly_overlaps(self.span) or unset.seems_to_overlap(self.span):
                    yield ClockStep(time=event.time, step_s=step_s, redated=True)
            elif event.time in self.span or event.time - (step_s or 0) in self.span:
                yield ClockStep(time=event.time, step_s=step_s)

    def _take_ids_of(self, unset: UnsetClock) -> None:
        """Go back from the step to the start, since every start in 1970 has the same dates."""
        step_id = self._id_at(unset.step)
        if step_id is None:
            return
        first_id = step_id
        uptime_s = unset.step.uptime_s
        in_period = []
        for number, stamp in self.journal.stamps_backwards(step_id):
            if stamp.uptime_s >= uptime_s or abs(stamp.offset_s - unset.start.offset_s) > SLACK_S:
                break
            first_id, uptime_s = number, stamp.uptime_s
            time = stamp.time + unset.behind_s
            if self.span.overlaps(time, time + stamp.seconds):
                in_period.append(number)
            if uptime_s <= unset.start.uptime_s:
                break
        self._behind.append((range(first_id, step_id), unset.behind_s))
        if in_period:
            self.ids.append(range(in_period[-1], in_period[0] + 1))

    def _id_at(self, step: StoredEvent) -> int | None:
        """Return the id of the summary that begins at a step, unless it was lost."""
        for ids in find_ids(self.journal, Span(step.time, step.time + 1)):
            for number, summary in self.journal.numbered_summaries(ids):
                if (summary.time, summary.uptime_s) == (step.time, step.uptime_s):
                    return number
        return None


def has_same_clock(event: StoredEvent, stamp: Stamp) -> bool:
    """Say whether an event came before a stamp, with no start or step that moved the clock in between."""
    return abs(event.offset_s - stamp.offset_s) <= SLACK_S and event.uptime_s <= stamp.uptime_s


def _sets_the_clock(start: StoredEvent, step: StoredEvent) -> bool:
    """Say whether the two are a start, and the step forward that first set its clock."""
    if (start.kind, step.kind) != ("start", "clock") or step.offset_s < start.offset_s:
        return False
    return step.uptime_s < SET_WITHIN_S or start.time < PLAINLY_UNSET
