"""One person's time at the console."""

import inspect
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name

from edge.console import client
from edge.console.commands import COMMANDS
from edge.console.pin import Gate
from edge.console.terminal import CANCEL, LEAVE, Terminal
from edge.control import Request, Snapshot
from edge.errors import UserError, choices, import_hint
from edge.journal.reader import JournalReader, open_journal
from edge.state import StateFolder


class Session:
    def __init__(
        self, terminal: Terminal, config: Path, state_dir: Path, gate: Gate, *, interactive: bool
    ) -> None:
        self.terminal, self.config, self.state_dir, self.gate = terminal, config, state_dir, gate
        self.folder = StateFolder(state_dir)
        self.interactive = interactive  # keys can be read
        self.on_port = terminal.is_serial

    def run(self, words: list[str]) -> bool:
        """Run one command, and say whether it worked."""
        length = 2 if " ".join(words[:2]).lower() in COMMANDS and words[1:] else 1
        name, arguments = " ".join(words[:length]).lower(), words[length:]
        try:
            if name not in COMMANDS:
                raise UserError(f"There is no command '{name}'; {choices(name, COMMANDS)}")
            command = COMMANDS[name]
            function = resolve_name(f"edge.console.commands.{command.function}")
            try:
                inspect.signature(function).bind(self, *arguments)
            except TypeError:
                raise UserError(f"Type it as: {name} {command.usage}") from None
            if command.changes and self.on_port:
                self.gate.pass_through(time.monotonic())
            function(self, *arguments)
            return True
        except UserError as error:
            self.terminal.show(str(error).splitlines())
        except EOFError:
            raise  # the terminal has gone
        except OSError as error:  # if it is the terminal's own, showing it raises it again
            place, cause = error.filename or name, error.strerror or error
            self.terminal.show([f"{place}: {cause}. Check the permissions, and the disk."])
        except ImportError as error:
            self.terminal.show([import_hint(error)])
        except Exception as error:  # a technician underground has no other way in
            self.terminal.show(
                [f"{name} failed: {error!r}. Type status and doctor, and report this as a bug."]
            )
        return False

    def prompt(self) -> None:
        """Until the user quits. Raises EOFError if the terminal goes away."""
        self.gate.log_out()
        self.terminal.show(["Firedamp console. Type help for the commands."])
        self.run(["status"])
        while True:
            self.terminal.write("firedamp> ")
            try:
                line = self.terminal.read_line().strip()
                if line.lower() in ("quit", "exit", LEAVE):
                    return
                if line not in ("", CANCEL):
                    self.run(line.split())
            except KeyboardInterrupt:
                if self.on_port:
                    raise
                self.terminal.write("\n")

    def ask(self, request: Request | None = None) -> Snapshot:
        request = request or Request()
        request.by = "serial console" if self.on_port else "local console"
        snapshot = client.ask(self.state_dir, request)
        if snapshot.refusal:
            raise UserError(snapshot.refusal)
        return snapshot

    def note(self, text: str) -> None:
        """For the journal, which only a running daemon writes."""
        with suppress(client.DaemonDown):
            self.ask(Request("note", text=text))

    def refuse_on_port(self, message: str) -> None:
        if self.on_port:
            raise UserError(message)

    def refuse_edits(self, keys: list[str]) -> None:
        """For a command that ends in a reload, which must not put a half-made edit into force."""
        if keys:
            raise UserError(
                f"{self.config} was edited since the daemon read it ({', '.join(keys)}); "
                "reload first, or undo the edit"
            )

    @contextmanager
    def journal(self, *, flush: bool = False) -> Iterator[tuple[JournalReader, bool]]:
        """The journal, and whether it is a simulation's. `flush` asks for the last minute's readings too."""
        try:
            simulated = self.ask(Request("flush" if flush else "look")).verdict.simulated
        except client.DaemonDown:
            real, other = (StateFolder(self.state_dir, kind).journal.exists() for kind in (False, True))
            simulated = other and not real
        with open_journal(StateFolder(self.state_dir, simulated).journal) as journal:
            yield journal, simulated
