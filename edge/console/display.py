"""The lines that several commands show."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime

from edge.console.session import Session
from edge.control import LinkReport, Snapshot
from edge.journal.reader import JournalReader
from edge.journal.records import Period, Span
from edge.monitor.verdict import Verdict
from edge.text import Table


def show_answer(session: Session, snapshot: Snapshot, lines: Iterable[str | Table]) -> None:
    """Show the lines under the state, which also tells of any inhibit, and of simulated devices."""
    session.terminal.show([f"State: {snapshot.verdict.headline()}", *lines])


def reason_lines(verdict: Verdict) -> list[str]:
    """Return each reason for the state after its level, the most severe first."""
    return [f"{level:<8} {reason}" for level, reason in zip(verdict.levels, verdict.reasons, strict=True)]


def power_lines(snapshot: Snapshot) -> list[str]:
    """Return a line for each released trip, with what it waits for."""
    return [f"{name} is to stay off {waits}." for name, waits in snapshot.power_off.items()]


def link_line(link: LinkReport) -> str:
    line = f"{link.name}: {link.state}" + ("" if link.backlog is None else f", backlog {link.backlog}")
    return f"{line}; {link.trouble}" if link.trouble else line


def clock_text(time: float) -> str:
    """Write seconds since 1970 as a date and time in UTC."""
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}"


def span_text(span: Span) -> str:
    """Write a span as it was understood, such as 'from 2026-03-25 14:00:00 to 2026-03-25 15:00:00 UTC'."""
    ends = {"from": span.start, "to": span.end}
    words = [f"{word} {clock_text(time)}" for word, time in ends.items() if math.isfinite(time)]
    return f"{' '.join(words)} UTC"


def nothing_stored(journal: JournalReader, period: Period) -> str:
    """Say that a period has no readings, and which times the journal does have."""
    stored = journal.stored_ids()
    if not stored or not isinstance(period, Span):
        return "No readings are stored yet."
    oldest, newest = journal.stamp(stored[0]), journal.stamp(stored[-1])
    return (
        f"No readings are stored {span_text(period)}.\n"
        f"The first is dated {clock_text(oldest.time)}, and the last {clock_text(newest.time)}.\n"
        "If the clock was wrong, ask for a length, such as 8h."
    )
