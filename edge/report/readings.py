"""Adding up the readings of a period, and noting which times have any."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, cast

from edge.journal.decoding import NO_EXTRAS, Columns
from edge.journal.records import Due, Span, Summary
from edge.journal.trends import Key, key_of
from edge.monitor.verdict import State
from edge.report.configs import Limits
from edge.report.tally import Tally
from firmware_bridge.readings import Quality

LONGEST_ROW_S = 2.1  # the daemon decides every second, so between rows further apart it had stalled
SHORTEST_GAP_S = 0.1


class Rows(NamedTuple):
    """Those of a batch's rows that stood in the period."""

    numbers: range
    times: list[float]
    seconds: list[float]  # for which each stood
    stalls: list[Span]


class Readings:
    """The sums of a period's summaries. Add them in the order of their writing."""

    def __init__(self, span: Span) -> None:
        self.tallies: dict[Key, Tally] = {}
        self.states: set[State] = set()
        self.was_waiting = False  # in a fault that is not among `states`, as a channel had no reading yet
        self.stalls: list[Span] = []
        self.due: Due | None = None
        self.thinned_s = self.config_unknown_s = 0.0
        self._span = span
        self._recorded: list[Span] = []
        self._were_inhibited: set[str] = set()  # in the last row of the batch before

    def add(self, summary: Summary, columns: Columns | None, limits: Limits | None) -> None:
        """Add a summary with its rows, or without them if it was thinned."""
        tallies = {}
        for heading, trend in summary.channels.items():
            name, unit = key = key_of(heading, trend.unit)
            if key not in self.tallies:
                self.tallies[key] = Tally(unit)
            tallies[heading] = self.tallies[key]
            if trend.count:
                tallies[heading].decimals = trend.decimals
            tallies[heading].use_limits((limits or {}).get(name, ()))
        seconds = self._add_rows(summary, columns, tallies) if columns else self._add_trends(summary, tallies)
        for tally in tallies.values():
            tally.note_in_force(seconds)
        if limits is None:
            self.config_unknown_s += seconds
        self.due = summary.due

    def recorded(self) -> list[Span]:
        """Return the times that have readings, in order. A time that the clock showed twice counts once."""
        merged: list[Span] = []
        for span in sorted(self._recorded, key=lambda span: span.start):
            _join(merged, span)
        return merged

    def _add_trends(self, summary: Summary, tallies: dict[str, Tally]) -> float:
        start = max(summary.time, self._span.start)
        seconds = max(0.0, min(summary.time + summary.seconds, self._span.end) - start)
        for heading, trend in summary.channels.items():
            tallies[heading].add_trend(trend, start, seconds)
        _join(self._recorded, Span(start, start + seconds))
        troubles = [trouble for trend in summary.channels.values() for trouble in trend.troubles]
        self._note_state(summary.worst, troubles)
        self.thinned_s += seconds
        return seconds

    def _add_rows(self, summary: Summary, columns: Columns, tallies: dict[str, Tally]) -> float:
        rows = _rows_in(self._span, summary, columns.uptimes_s)
        self.stalls += rows.stalls
        if not rows.numbers:
            return 0.0
        for name, tally in tallies.items():
            _add_channel(tally, name, columns, rows)
        self._add_skipped(columns, rows, tallies)
        states = columns.states[rows.numbers.start : rows.numbers.stop]
        if "fault" in states:
            for row, state in zip(rows.numbers, states, strict=True):
                self._note_state(state, (cells[row] for cells in columns.readings.values()))
        else:
            self.states.update(states)
        if not rows.stalls:
            _join(self._recorded, Span(rows.times[0], rows.times[-1] + rows.seconds[-1]))
        else:
            for time, seconds in zip(rows.times, rows.seconds, strict=True):
                _join(self._recorded, Span(time, time + seconds))
        return sum(rows.seconds)

    def _add_skipped(self, columns: Columns, rows: Rows, tallies: dict[str, Tally]) -> None:
        """Add the frames of an overload. They came before their row, with the quality of the row before."""
        for row, extras in columns.extras.items():
            if not extras.skipped or row not in rows.numbers:
                continue
            at = row - rows.numbers.start
            for name in extras.skipped.extremes.keys() & tallies.keys():
                if row:
                    inhibited = columns.readings[name][row - 1] is Quality.INHIBITED
                else:
                    inhibited = name in self._were_inhibited
                seconds = rows.seconds[max(at - 1, 0)]
                tallies[name].add_skipped(inhibited, rows.times[at], seconds, *extras.skipped.extremes[name])
        self._were_inhibited = {
            name for name, each in columns.readings.items() if each[-1] is Quality.INHIBITED
        }

    def _note_state(self, state: State, readings: Iterable[object]) -> None:
        if state == "fault" and "fault" not in self.states and Quality.MISSING in readings:
            self.was_waiting = True
        else:
            self.states.add(state)


def _rows_in(span: Span, summary: Summary, uptimes_s: Sequence[float]) -> Rows:
    """Return the rows that stood in the period. Each stands until the next one, or not at all before a stall."""
    offset_s = summary.offset_s
    times = [offset_s + uptime_s for uptime_s in uptimes_s]
    ends = [*times[1:], summary.time + summary.seconds]
    stalls = []
    for row, (time, end) in enumerate(zip(times, ends, strict=True)):
        if end - time > LONGEST_ROW_S:
            stalls.append(Span(time, end))
            ends[row] = time
    first = min(bisect_right(ends, span.start), bisect_left(times, span.start))
    stop = bisect_left(times, span.end)
    times, ends = times[first:stop], ends[first:stop]
    if times:
        times[0], ends[-1] = max(times[0], span.start), min(ends[-1], span.end)
    seconds = [max(0.0, end - time) for time, end in zip(times, ends, strict=True)]
    return Rows(range(first, stop), times, seconds, stalls)


def _add_channel(tally: Tally, name: str, columns: Columns, rows: Rows) -> None:
    cells = columns.readings[name][rows.numbers.start : rows.numbers.stop]
    if Quality not in set(map(type, cells)):
        tally.add(Quality.GOOD, rows.times, rows.seconds, cast(Sequence[float], cells))
        return
    kinds = []  # each row's quality, and whether it has a number
    values = []
    for row, cell in zip(rows.numbers, cells, strict=True):
        if isinstance(cell, Quality):
            extras = columns.extras.get(row, NO_EXTRAS)
            value = extras.inhibited.get(name, extras.doubted.get(name))
            kinds.append((cell, value is not None))
            values.append(value or 0.0)
        else:
            kinds.append((Quality.GOOD, True))
            values.append(cell)
    stop = 0
    for (quality, has_numbers), alike in groupby(kinds):
        run = slice(stop, stop := stop + len(list(alike)))
        tally.add(quality, rows.times[run], rows.seconds[run], values[run] if has_numbers else [])


def _join(spans: list[Span], span: Span) -> None:
    """Add a span to a list, as a part of the last one if it begins within that or just after it."""
    if spans and spans[-1].start <= span.start < spans[-1].end + SHORTEST_GAP_S:
        spans[-1] = Span(spans[-1].start, max(spans[-1].end, span.end))
    else:
        spans.append(span)
