"""What people did to the gateway, set beside the readings, so that a replay can do the same."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import msgspec

from edge.journal.decoding import Row
from edge.journal.reader import JournalReader
from edge.journal.records import ANY_TIME, Actions, Span, StoredEvent, Summary

UPTIME_HEADER = "# uptime (s)"
ACTIONS_HEADER = "# actions"
SLACK_S = 2.0  # how far the clock can move without a `clock` event, or a frame wait for its turn
COMMANDS = ("ack", "silence", "reset")
NO_ACTIONS = Actions()


def rows_with_actions(
    journal: JournalReader, batches: Iterable[tuple[Summary, list[Row]]] | None = None, span: Span = ANY_TIME
) -> Iterator[tuple[Summary, Row, Actions]]:
    """Yield each row with what happened just before its verdict.

    By default it takes every batch. If they all lie in a `span`, no other events are read.
    """
    starts = set()
    unplaced = defaultdict[float, list[StoredEvent]](list)  # the actions that no row has taken yet, by uptime
    wider = Span(span.start - SLACK_S, span.end + SLACK_S)
    for event in journal.events_in(wider, kinds=("start", "inhibit", *COMMANDS)):
        if event.kind == "start":
            starts.add((event.time, event.uptime_s))
        else:
            unplaced[event.uptime_s].append(event)
    last: Row | None = None
    for summary, rows in journal.rows() if batches is None else batches:
        for row in rows:
            is_start = row is rows[0] and _begins_a_run(row, last, starts)
            actions = Actions(
                start=is_start,
                ages_s=row.ages_s,
                inhibited=row.extras.inhibited,
                doubted=row.extras.doubted,
                skipped=row.extras.skipped,
            )
            if row.uptime_s in unplaced:
                events = _take_events_of(row, unplaced)
                actions.commands = [event.kind for event in events if event.kind in COMMANDS]
                actions.inhibits = _inhibits(events)
            if is_start and last:
                actions.before_start = _commands_between(unplaced, last.time, row.time)
            yield summary, row, actions
            last = row


def actions_cell(actions: Actions) -> str:
    """Return the actions as a cell of an export: JSON, or an empty text if there are none."""
    return "" if actions == NO_ACTIONS else msgspec.json.encode(actions).decode()


def _begins_a_run(row: Row, last: Row | None, starts: set[tuple[float, float]]) -> bool:
    uptime_fell = last is not None and row.uptime_s < last.uptime_s - SLACK_S
    return uptime_fell or (row.time, row.uptime_s) in starts


def _take_events_of(row: Row, unplaced: dict[float, list[StoredEvent]]) -> list[StoredEvent]:
    """Remove and return the row's events. Those at the same uptime and another time belong to another run."""
    events = [event for event in unplaced[row.uptime_s] if abs(event.time - row.time) <= SLACK_S]
    for event in events:
        unplaced[row.uptime_s].remove(event)
    return events


def _inhibits(events: list[StoredEvent]) -> dict[str, float]:
    """Return the length of each inhibit that began."""
    return {
        event.channels: event.data.seconds
        for event in events
        if event.kind == "inhibit" and event.data.seconds
    }


def _commands_between(unplaced: dict[float, list[StoredEvent]], since: float, until: float) -> list[str]:
    """Return the commands between two times. A crash loses the last rows, but not the events among them."""
    events = chain.from_iterable(unplaced.values())
    lost = [event for event in events if event.kind in COMMANDS and since < event.time < until]
    return [event.kind for event in sorted(lost, key=lambda event: event.seq)]
