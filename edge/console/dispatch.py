"""Running what a person types: one command, or a prompt for many."""

import inspect
import time
from collections import deque
from contextlib import suppress
from functools import partial

from edge.client import DaemonDown
from edge.console.commands import COMMANDS, Command, Effect, find_command
from edge.console.completion import complete
from edge.console.editor import CANCEL, LEAVE, MAX_LINE, Prompt
from edge.console.session import Session
from edge.errors import UserError, import_hint

HELP_WORDS = ("-h", "--help")
NOT_REMEMBERED = ("login", "pin", "fleet")  # a secret may have been typed after them


def prompt(session: Session) -> None:
    """Read and run commands until the user quits. Raises EOFError if the terminal goes away."""
    terminal = session.terminal
    session.pin_guard.log_out()
    terminal.show(["Firedamp console. Type help for the commands."])
    run(session, ["status"])
    session.history.clear()
    while True:
        try:
            typed = terminal.read_line(Prompt("firedamp> ", session.history, partial(complete, session)))
            words = typed.split()
            if len(typed) > MAX_LINE:
                terminal.show_failure([f"A line has at most {MAX_LINE} characters. Nothing was done."])
            elif typed == LEAVE or name_in(words) == "quit":
                return
            elif words and typed != CANCEL:
                run(session, words)
        except KeyboardInterrupt:
            if session.on_port:
                raise
            terminal.write("\n")


def run(session: Session, words: list[str]) -> bool:
    """Run one command, and return whether it worked. If it failed, the terminal shows why."""
    name = words[0]
    try:
        session.read_terminal_setting()
        name, arguments = _parse(words)
        arguments = _with_exact_name(session, COMMANDS[name], arguments)
        if name not in NOT_REMEMBERED:
            _remember(session.history, " ".join([name, *arguments]))
        _call(session, name, arguments)
        return True
    except UserError as error:
        lines = str(error).splitlines()
    except (EOFError, BrokenPipeError):
        raise  # the terminal has gone, or whatever read the output
    except OSError as error:  # if it is the terminal's own, showing it raises it again
        lines = [f"{error.filename or name}: {error.strerror or error}. Check the permissions, and the disk."]
    except ImportError as error:
        lines = [import_hint(error)]
    except Exception as error:  # a technician underground has no other way in
        lines = [f"{name} failed: {error!r}. Type status and doctor, and report this as a bug."]
    session.terminal.show_failure(lines)
    return False


def name_in(words: list[str]) -> str:
    """Return the name of the command that the words would run, or nothing if there is none."""
    with suppress(UserError):
        return _parse(words)[0] if words else ""
    return ""


def _parse(words: list[str]) -> tuple[str, list[str]]:
    others = [word for word in words if word not in HELP_WORDS]
    return find_command(words) if others == words else ("help", others)


def _remember(history: deque[str], line: str) -> None:
    if line in history:
        history.remove(line)
    history.append(line)


def _call(session: Session, name: str, arguments: list[str]) -> None:
    command = COMMANDS[name]
    function = command.load()
    try:
        inspect.signature(function).bind(session, *arguments)
    except TypeError:
        raise UserError(f"Type it as: {name} {command.usage}") from None
    now = time.monotonic()
    if command.effect is Effect.CHANGES and session.on_port:
        session.pin_guard.require_login(now)
    elif command.effect is Effect.CHANGES:
        session.pin_guard.extend_login(now)
    session.identify(now)
    function(session, *arguments)


def _with_exact_name(session: Session, command: Command, arguments: list[str]) -> list[str]:
    """Return the arguments, with a first word that means a channel, device or output changed to its name."""
    if not (command.subject and arguments):
        return arguments
    try:
        return [session.find(command.subject, arguments[0]), *arguments[1:]]
    except DaemonDown:
        if command.effect is Effect.LOOKS:  # it may need only the journal
            return arguments
        raise
