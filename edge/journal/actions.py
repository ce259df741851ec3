"""What people did to the gateway, set beside the readings, so that a replay can do the same."""

from collections import defaultdict
from collections.abc import Iterator

import msgspec

from edge.journal.reader import JournalReader, Row
from edge.journal.records import Actions, Event, Summary

UPTIME_HEADER, ACTIONS_HEADER = "# uptime (s)", "# actions"
SLACK_S = 2.0  # how far the clock can move without a `clock` event, or a frame wait for its turn
COMMANDS = ("ack", "silence", "reset")
NO_ACTIONS = Actions()


def rows_with_actions(journal: JournalReader, from_id: int = 0) -> Iterator[tuple[Summary, Row, Actions]]:
    """Yield each row with what happened just before its verdict."""
    starts, waiting = set(), defaultdict[float, list[Event]](list)
    for event in journal.events():
        if event.kind == "start":
            starts.add((event.time, event.uptime_s))
        elif event.kind in COMMANDS or event.kind == "inhibit":
            waiting[event.uptime_s].append(event)
    last: Row | None = None
    for summary, rows in journal.rows(from_id):
        for row in rows:
            started = row is rows[0] and (
                (row.time, row.uptime_s) in starts or bool(last and row.uptime_s < last.uptime_s - SLACK_S)
            )
            # Events at the same uptime and another time belong to another run.
            own = [e for e in waiting.get(row.uptime_s, ()) if abs(e.time - row.time) <= SLACK_S]
            for event in own:
                waiting[row.uptime_s].remove(event)
            actions = Actions(
                before_start=_commands_between(waiting, last.time, row.time) if started and last else [],
                start=started,
                commands=[event.kind for event in own if event.kind in COMMANDS],
                inhibits={e.channels: e.data.seconds for e in own if e.kind == "inhibit" and e.data.seconds},
                ages_s=row.ages_s,
                inhibited=row.extras.inhibited,
                doubted=row.extras.doubted,
                skipped=row.extras.skipped,
            )
            yield summary, row, actions
            last = row


def actions_cell(actions: Actions) -> str:
    return "" if actions == NO_ACTIONS else msgspec.json.encode(actions).decode()


def _commands_between(waiting: dict[float, list[Event]], since: float, until: float) -> list[str]:
    """A crash loses the last rows, but not the events among them."""
    lost = [e for events in waiting.values() for e in events if e.kind in COMMANDS and since < e.time < until]
    return [event.kind for event in sorted(lost, key=lambda event: event.seq)]
