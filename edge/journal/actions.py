"""What people did to the gateway, set beside the readings, so that a replay can do the same."""

import re
from collections import defaultdict
from collections.abc import Iterator

from edge.journal.reader import JournalReader, Row
from edge.journal.records import Event, Summary

START, ACK = "start", "ack"
INHIBIT = re.compile(r"(\S+) inhibited for (\d+(?:\.\d+)?) s")  # as the monitor words it
AGE = re.compile(r"(\S+) is (\d+(?:\.\d+)?) s old")
UPTIME_HEADER, ACTIONS_HEADER, BETWEEN_ACTIONS = "# uptime (s)", "# actions", "; "
SLACK_S = 2.0  # how far the clock can move without a `clock` event, or a frame wait for its turn


def rows_with_actions(journal: JournalReader, from_id: int = 0) -> Iterator[tuple[Summary, Row, list[str]]]:
    """Each row, with the starts, acknowledgements and inhibits just before its verdict, and its readings' ages."""
    starts, waiting = set(), defaultdict[float, list[Event]](list)
    for event in journal.events():
        if event.kind == START:
            starts.add((event.time, event.uptime_s))
        elif event.kind == ACK or (event.kind == "inhibit" and INHIBIT.fullmatch(event.text)):
            waiting[event.uptime_s].append(event)
    last: Row | None = None
    for summary, rows in journal.rows(from_id):
        for row in rows:
            actions = []
            if row is rows[0] and (
                (row.time, row.uptime_s) in starts or (last and row.uptime_s < last.uptime_s - SLACK_S)
            ):
                actions = [ACK, START] if last and _acknowledged(waiting, last.time, row.time) else [START]
            for event in waiting.get(row.uptime_s, [])[:]:
                if abs(event.time - row.time) <= SLACK_S:  # or else it belongs to another run
                    waiting[row.uptime_s].remove(event)
                    actions.append(ACK if event.kind == ACK else event.text)
            yield summary, row, actions + [f"{name} is {age_s} s old" for name, age_s in row.ages_s.items()]
            last = row


def _acknowledged(waiting: dict[float, list[Event]], since: float, until: float) -> bool:
    """A crash loses the last rows, but not the events among them."""
    return any(e.kind == ACK and since < e.time < until for events in waiting.values() for e in events)
