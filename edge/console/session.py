"""What every command is given: the terminal, the daemon and the gateway's files."""

import os
import pwd
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

from edge.client import DaemonDown, carry_out
from edge.config.document import read_key, read_toml
from edge.console.access import LONGEST_NAME, PinGuard
from edge.console.names import Kind, Names, folded
from edge.console.progress import Progress
from edge.console.screen import distinct_ascii, in_utf8
from edge.console.terminal import Terminal
from edge.control import Request, Snapshot
from edge.errors import UserError
from edge.journal.reader import JournalReader, open_journal
from edge.state import StateFolder
from edge.text import Table, printable

HISTORY_LINES = 100
TABLES = {"channel": ["channels", "derived"], "device": ["devices"], "output": ["outputs"]}  # of the config


class Session:
    """One person's use of the console, on the gateway's own terminal or on a serial port."""

    def __init__(
        self,
        terminal: Terminal,
        config_path: Path,
        state_dir: Path,
        pin_guard: PinGuard,
        *,
        interactive: bool,
    ) -> None:
        self.terminal = terminal
        self.config_path = config_path
        self.pin_guard = pin_guard
        self.folder = StateFolder(state_dir)
        self.interactive = interactive  # keys can be read
        self.on_port = terminal.is_serial
        self._console = "serial console" if self.on_port else f"{_system_user()}, local console"
        self.by = self._console  # for the journal
        self.history = deque[str](maxlen=HISTORY_LINES)
        self.last_answer: Snapshot | None = None
        self._last_shown: dict[Kind, Names] = {}

    def identify(self, now: float) -> None:
        """Name whoever is logged in now in `by`. It stays so through a command that outlasts the login."""
        person = self.pin_guard.logged_in(now)
        self.by = f"{person}, {self._console}" if person else self._console

    def read_terminal_setting(self) -> None:
        """Make the terminal ASCII or UTF-8, as the config says now. If it cannot be read, nothing changes."""
        with suppress(UserError, OSError):
            if read_key(self.config_path, "console_ascii") is True:
                self.terminal.spell = distinct_ascii(_names_in(self.config_path, chain(*TABLES.values())))
            else:
                self.terminal.spell = in_utf8

    def numbered(self, kind: Kind, snapshot: Snapshot, rows: Table, *, has_header: bool = True) -> Table:
        """Put the numbers before a table that has a row for each name, and remember what each number means."""
        names = self._last_shown[kind] = Names.of(kind, snapshot, self.terminal)
        return names.with_numbers(rows, has_header=has_header)

    def find(self, kind: Kind, typed: str) -> str:
        """Return the name that a word means. Raises UserError for a number that a reload has given to another."""
        if typed in _names_in(self.config_path, TABLES[kind]):
            return typed  # without a question, so that even a hung daemon records the command that follows
        names = Names.of(kind, self.ask(), self.terminal)
        before = self._last_shown.setdefault(kind, names)
        number = folded(typed)
        if number in names.numbered and before.numbered.get(number) != names.numbered[number]:
            listing = "outputs" if kind == "output" else "sensors"
            raise UserError(
                f"Nothing was done, because the numbers have changed. To see them, type: {listing}"
            )
        return names.find(typed)

    def ask(self, request: Request | None = None) -> Snapshot:
        """Send the daemon a request, by default only to look. Raises UserError if it refuses, or is down."""
        request = request or Request()
        request.by = self.by
        self.last_answer = carry_out(self.folder.path, request)
        return self.last_answer

    def note(self, text: str) -> None:
        """Record the text in the journal. Only the daemon writes there, so the text is lost if it is down."""
        with suppress(DaemonDown):
            self.ask(Request("note", text=text))

    def refuse_on_port(self, message: str) -> None:
        """Raise UserError with this message if the session is on a serial port."""
        if self.on_port:
            raise UserError(message)

    @contextmanager
    def journal(
        self, progress: Progress | None = None, *, flush: bool = False
    ) -> Iterator[tuple[JournalReader, bool]]:
        """Open the journal, and yield it with whether it is a simulation's. A long read shows its progress.

        `flush` first has the daemon write the last minute's readings.
        """
        try:
            simulated = self.ask(Request("flush" if flush else "look")).verdict.simulated
        except DaemonDown:
            simulation = StateFolder(self.folder.path, simulated=True)
            simulated = simulation.journal.exists() and not self.folder.journal.exists()
        progress = progress or Progress(self.terminal)
        try:
            with open_journal(StateFolder(self.folder.path, simulated).journal, progress.tick) as journal:
                yield journal, simulated
        finally:
            progress.erase()


def _names_in(config_path: Path, keys: Iterable[str]) -> list[str]:
    """Return the names in these tables of the config, or none if it cannot be read."""
    with suppress(UserError, OSError):
        tables = map(read_toml(config_path).get, keys)
        return [name for table in tables if isinstance(table, dict) for name in table]
    return []


def _system_user() -> str:
    """Return this process's user, after the one who called sudo. Anyone can set SUDO_USER, so it never stands alone."""
    try:
        user = pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        user = f"user {os.getuid()}"
    caller = os.environ.get("SUDO_USER", "")[:LONGEST_NAME]
    return printable(user if caller in ("", user) else f"{caller} as {user}")
