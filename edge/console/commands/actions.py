"""What a person does to the running gateway, and the login that a serial port needs first."""

import time

from edge.console.display import power_lines, reason_lines, show_answer
from edge.console.session import Session
from edge.control import Request, Snapshot
from edge.durations import parse_duration
from edge.errors import UserError


def silence(session: Session) -> None:
    snapshot = session.ask(Request("silence"))
    if snapshot.verdict.alarm:
        done = "Silenced for 5 minutes, unless the gas gets markedly worse. Nothing is cleared."
    else:
        done = "There is no alarm to silence."
    show_answer(session, snapshot, [done, *reason_lines(snapshot.verdict)])


def ack(session: Session) -> None:
    _released(session, session.ask(Request("ack")), "Nothing was released.")


def reset(session: Session) -> None:
    _released(session, session.ask(Request("reset")), "Nothing is locked or latched.")


def _released(session: Session, snapshot: Snapshot, nothing: str) -> None:
    remaining = ["Still in force:", *reason_lines(snapshot.verdict)] if snapshot.verdict.reasons else []
    show_answer(session, snapshot, [*(snapshot.lines or [nothing]), *remaining, *power_lines(snapshot)])


def inhibit(session: Session, channel: str, length: str = "15m") -> None:
    seconds = 0 if length.lower() == "off" else parse_duration(length, "min")
    snapshot = session.ask(Request("inhibit", name=channel, seconds=seconds))
    show_answer(session, snapshot, reason_lines(snapshot.verdict))


def reload(session: Session) -> None:
    show_answer(session, session.ask(Request("reload")), ["Reloaded."])


def login(session: Session) -> None:
    if not session.on_port:
        session.terminal.show(["No login is needed here: file permissions decide."])
        return
    session.gate.refuse_if_too_soon(time.monotonic())
    right = session.gate.log_in(session.terminal.read_secret("PIN: "), time.monotonic())
    session.note("logged in" if right else "a wrong PIN was given")
    if not right:
        raise UserError("Wrong PIN.")
    session.terminal.show(["Logged in, until 5 minutes after your last change."])


def logout(session: Session) -> None:
    session.gate.log_out()


def set_pin(session: Session) -> None:
    session.refuse_on_port("Set the PIN on the gateway itself: edge-console pin")
    pin = session.terminal.read_secret("New PIN: ")
    if pin != session.terminal.read_secret("Again: "):
        raise UserError("The two differ, so nothing changed.")
    session.gate.set_pin(pin)
    session.note("the PIN was set")
    session.terminal.show(["The PIN is set."])
