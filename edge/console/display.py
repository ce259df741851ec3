"""The lines that several commands show."""

from datetime import UTC, datetime

from edge.console.session import Session
from edge.control import LinkReport, Snapshot
from edge.monitor.verdict import Verdict


def show_answer(session: Session, snapshot: Snapshot, lines: list[str]) -> None:
    """Show the lines under the state, which also tells of any inhibit, and of simulated devices."""
    session.terminal.show([f"State: {snapshot.verdict.headline()}", *lines])


def reason_lines(verdict: Verdict) -> list[str]:
    """Return each reason for the state after its level, the most severe first."""
    return [f"{level:<8} {reason}" for level, reason in zip(verdict.levels, verdict.reasons, strict=True)]


def power_lines(snapshot: Snapshot) -> list[str]:
    """Return a line for each released trip, with what it waits for."""
    return [f"{name} is to stay off {waits}." for name, waits in snapshot.power_off.items()]


def link_line(link: LinkReport) -> str:
    line = f"{link.name}: {link.state}, backlog {link.backlog}"
    return f"{line}; {link.trouble}" if link.trouble else line


def clock_text(time: float) -> str:
    """Write seconds since 1970 as a date and time in UTC."""
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}"
