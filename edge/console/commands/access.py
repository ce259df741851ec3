"""Logging in and out, and setting the PIN."""

import time

from edge.console.session import Session
from edge.errors import UserError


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
