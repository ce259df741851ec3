"""Logging in and out, and setting, removing and listing PINs."""

import time

from edge.console.access import SHARED, parse_name
from edge.console.session import Session
from edge.errors import UserError
from edge.text import printable


def login(session: Session, name: str = SHARED) -> None:
    """Log in with a PIN. On a serial port, every change needs a login.

    Give your name for your own PIN, or no name for the shared PIN.
    The login ends 5 minutes after your last change.
    Example: login li.wei
    """
    if not session.on_port and not (name and session.interactive):
        session.terminal.show(["No login is needed here: file permissions decide."])
        return
    name = name and parse_name(name)
    session.pin_guard.refuse_if_too_soon(time.monotonic())
    pin = session.terminal.read_secret("PIN: ")
    right = session.pin_guard.log_in(pin, time.monotonic(), name)
    session.identify(time.monotonic())
    session.note("logged in" if right else "a wrong PIN was given")
    if not right:
        raise UserError("Wrong PIN, or wrong name." if name else "Wrong PIN. For your own, type: login NAME")
    session.terminal.show(["Logged in, until 5 minutes after your last change."])


def logout(session: Session) -> None:
    """End the login."""
    session.pin_guard.log_out()


def leave(session: Session) -> None:
    """Leave the console, and end the login. The daemon goes on monitoring."""
    logout(session)


def pin(session: Session, *words: str) -> None:
    """Set a person's PIN, or the shared PIN if you give no name.

    off removes that PIN. It works only on the gateway itself.
    Examples: pin li.wei
              pin li.wei off
    """
    session.refuse_on_port("Set the PIN on the gateway itself: edge-console pin")
    removes = bool(words) and words[-1].lower() == "off"
    names = words[:-1] if removes else words
    name = parse_name(" ".join(names)) if names else SHARED
    whose = f" of {name}" if name else ""
    if removes:
        session.pin_guard.remove_pin(name)
    else:
        _ask_for_new_pin(session, name)
    done = "removed" if removes else "set"
    session.note(f"the PIN{whose} was {done}")
    session.terminal.show([f"The PIN{whose} is {done}."])
    if name and not removes and SHARED in session.pin_guard.names():
        session.terminal.show(["The shared PIN still opens, and names nobody. To remove it: pin off"])


def people(session: Session) -> None:
    """List who has a PIN. It works only on the gateway itself."""
    session.refuse_on_port("List the people on the gateway itself: edge-console people")
    names = [printable(name) or "(the shared PIN)" for name in session.pin_guard.names()]
    session.terminal.stream(names or ["Nobody has a PIN. To set one: pin NAME"])


def _ask_for_new_pin(session: Session, name: str) -> None:
    try:
        session.pin_guard.names()
    except UserError:
        session.terminal.show([f"{session.folder.pin} cannot be read. A new PIN replaces every PIN in it."])
    new = session.terminal.read_secret("New PIN: ")
    if new != session.terminal.read_secret("Again: "):
        raise UserError("The two differ, so nothing changed.")
    session.pin_guard.set_pin(new, name)
