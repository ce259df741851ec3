"""One person's time at the console."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.console import client
from edge.console.pin import Gate
from edge.console.terminal import Terminal
from edge.control import Request, Snapshot
from edge.errors import UserError
from edge.journal.reader import JournalReader, open_journal
from edge.state import StateFolder


class Session:
    def __init__(
        self, terminal: Terminal, config_path: Path, state_dir: Path, gate: Gate, *, interactive: bool
    ) -> None:
        self.terminal, self.config_path, self.state_dir, self.gate = terminal, config_path, state_dir, gate
        self.folder = StateFolder(state_dir)
        self.interactive = interactive  # keys can be read
        self.on_port = terminal.is_serial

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
                f"{self.config_path} was edited since the daemon read it ({', '.join(keys)}); "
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
