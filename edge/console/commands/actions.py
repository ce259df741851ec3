"""What a person does to the running gateway, and the login that a serial port needs first."""

import time

from edge.console.display import power_lines, reason_lines, show_answer
from edge.console.session import Session
from edge.control import Request, Snapshot
from edge.durations import parse_duration
from edge.errors import UserError


def silence(session: Session) -> None:
    """Hush the sounder, and clear nothing."""
    snapshot = session.ask(Request("silence"))
    if snapshot.verdict.alarm:
        done = "Silenced for 5 minutes, unless the gas gets markedly worse. Nothing is cleared."
    else:
        done = "There is no alarm to silence."
    show_answer(session, snapshot, [done, *reason_lines(snapshot.verdict)])


def ack(session: Session) -> None:
    """Hush the sounder, and release each alarm whose cause has gone."""
    _show_released(session, session.ask(Request("ack")), "Nothing was released.")


def reset(session: Session) -> None:
    """Let locked trips return, and release latched alarms."""
    _show_released(session, session.ask(Request("reset")), "Nothing is locked or latched.")


def _show_released(session: Session, snapshot: Snapshot, if_nothing: str) -> None:
    """Show what a command released, and what it did not."""
    lines = list(snapshot.lines or [if_nothing])
    if snapshot.verdict.reasons:
        lines += ["Still in force:", *reason_lines(snapshot.verdict)]
    show_answer(session, snapshot, [*lines, *power_lines(snapshot)])


def inhibit(session: Session, channel: str, length: str = "15m") -> None:
    """Set a channel aside for a time, or end that with `off`."""
    seconds = 0 if length.lower() == "off" else parse_duration(length, "min")
    snapshot = session.ask(Request("inhibit", name=channel, seconds=seconds))
    show_answer(session, snapshot, reason_lines(snapshot.verdict))


def reload(session: Session) -> None:
    """Make the daemon read its config and its model again."""
    snapshot = session.ask(Request("reload"))
    show_answer(session, snapshot, ["Reloaded.", *reason_lines(snapshot.verdict)])


def login(session: Session) -> None:
    """Ask for the PIN, which a serial port needs before any change."""
    if not session.on_port:
        session.terminal.show(["No login is needed here: file permissions decide."])
        return
    session.pin_guard.refuse_if_too_soon(time.monotonic())
    pin = session.terminal.read_secret("PIN: ")
    right = session.pin_guard.log_in(pin, time.monotonic())
    session.note("logged in" if right else "a wrong PIN was given")
    if not right:
        raise UserError("Wrong PIN.")
    session.terminal.show(["Logged in, until 5 minutes after your last change."])


def logout(session: Session) -> None:
    session.pin_guard.log_out()


def set_pin(session: Session) -> None:
    """Ask twice for a new PIN, and store it."""
    session.refuse_on_port("Set the PIN on the gateway itself: edge-console pin")
    pin = session.terminal.read_secret("New PIN: ")
    if pin != session.terminal.read_secret("Again: "):
        raise UserError("The two differ, so nothing changed.")
    session.pin_guard.set_pin(pin)
    session.note("the PIN was set")
    session.terminal.show(["The PIN is set."])
