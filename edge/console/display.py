"""The lines that several commands show."""

from datetime import UTC, datetime

from edge.console.session import Session
from edge.control import LinkReport, Snapshot
from edge.monitor.verdict import Verdict


def show_answer(session: Session, snapshot: Snapshot, lines: list[str]) -> None:
    """Each opens with the state, which also shows any inhibit, and whether the devices are simulated."""
    session.terminal.show([f"State: {snapshot.verdict.headline()}", *lines])


def reason_lines(verdict: Verdict) -> list[str]:
    return [f"{level:<8} {reason}" for level, reason in zip(verdict.levels, verdict.reasons, strict=True)]


def power_lines(snapshot: Snapshot) -> list[str]:
    return [f"{name} is to stay off {waits}." for name, waits in snapshot.power_off.items()]


def link_line(link: LinkReport) -> str:
    return f"{link.name}: {link.state}, backlog {link.backlog}{link.trouble and '; '}{link.trouble}"


def clock_text(time: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S}"
