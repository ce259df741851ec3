"""Running what a person types."""

import inspect
import time

from edge.console.commands import COMMANDS
from edge.console.session import Session
from edge.console.terminal import CANCEL, LEAVE
from edge.errors import UserError, choices, import_hint


def run(session: Session, words: list[str]) -> bool:
    """Run one command, and say whether it worked."""
    length = 2 if " ".join(words[:2]).lower() in COMMANDS and words[1:] else 1
    name, arguments = " ".join(words[:length]).lower(), words[length:]
    try:
        if name not in COMMANDS:
            raise UserError(f"There is no command '{name}'; {choices(name, COMMANDS)}")
        command = COMMANDS[name]
        function = command.load()
        try:
            inspect.signature(function).bind(session, *arguments)
        except TypeError:
            raise UserError(f"Type it as: {name} {command.usage}") from None
        if command.changes and session.on_port:
            session.gate.pass_through(time.monotonic())
        function(session, *arguments)
        return True
    except UserError as error:
        session.terminal.show(str(error).splitlines())
    except EOFError:
        raise  # the terminal has gone
    except OSError as error:  # if it is the terminal's own, showing it raises it again
        place, cause = error.filename or name, error.strerror or error
        session.terminal.show([f"{place}: {cause}. Check the permissions, and the disk."])
    except ImportError as error:
        session.terminal.show([import_hint(error)])
    except Exception as error:  # a technician underground has no other way in
        session.terminal.show(
            [f"{name} failed: {error!r}. Type status and doctor, and report this as a bug."]
        )
    return False


def prompt(session: Session) -> None:
    """Until the user quits. Raises EOFError if the terminal goes away."""
    session.gate.log_out()
    session.terminal.show(["Firedamp console. Type help for the commands."])
    run(session, ["status"])
    while True:
        session.terminal.write("firedamp> ")
        try:
            line = session.terminal.read_line().strip()
            if line.lower() in ("quit", "exit", LEAVE):
                return
            if line not in ("", CANCEL):
                run(session, line.split())
        except KeyboardInterrupt:
            if session.on_port:
                raise
            session.terminal.write("\n")
