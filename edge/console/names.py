"""Finding the channel, device or output that a person means: by its name in any letter case, or by its number."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from typing import Literal

from edge.console.editor import GARBLED
from edge.console.terminal import Terminal
from edge.control import Snapshot
from edge.errors import UserError
from edge.text import Table

Kind = Literal["channel", "device", "output"]


def folded(text: str) -> str:
    """Return the text in small letters of the ordinary width. A Chinese keyboard can also type wide ones."""
    return unicodedata.normalize("NFKC", text).casefold()


class Names:
    """The names of one kind, in the order of the config, as one terminal shows them."""

    def __init__(self, names: Iterable[str], terminal: Terminal) -> None:
        self.all = list(names)
        self._spell = terminal.spell
        # Numbers count only where they are shown, so that elsewhere a slip such as `inhibit 15` names nothing.
        self.numbered: dict[str, str] = {}
        if terminal.is_ascii or not "".join(self.all).isascii():
            taken = {re.split(r"\D", folded(name))[0] for name in self.all}  # 2 must not seem to mean 2号瓦斯
            numbers = (number for number in map(str, count(1)) if number not in taken)
            self.numbered = dict(zip(numbers, self.all, strict=False))

    @classmethod
    def of(cls, kind: Kind, snapshot: Snapshot, terminal: Terminal) -> "Names":
        """Return the names that the daemon has in force."""
        if kind == "device":
            return cls((device.name for device in snapshot.devices), terminal)
        return cls(snapshot.verdict.channels if kind == "channel" else snapshot.verdict.outputs, terminal)

    def find(self, typed: str) -> str:
        """Return the name that the word means, or else the word itself. Raises UserError if it could mean two."""
        if typed in self.all:
            return typed
        if GARBLED in typed:
            raise UserError(
                "That name did not arrive as UTF-8. Set the terminal to UTF-8, or type the number."
            )
        word = folded(typed)
        if word in self.numbered:
            return self.numbered[word]
        found = [name for name in self.all if word in self._spellings(name)]
        if len(found) > 1:
            cure = "its number" if self.numbered else "it with its exact capitals"
            raise UserError(f"'{typed}' could be {' or '.join(found)}. Type {cure}.")
        return found[0] if found else typed

    def beginning_with(self, typed: str) -> list[str]:
        """Return the names that the start of a word could become."""
        word = folded(typed)
        return [
            name
            for name in self.all
            if name == self.numbered.get(word) or any(each.startswith(word) for each in self._spellings(name))
        ]

    def with_numbers(self, rows: Table, *, has_header: bool = True) -> Table:
        """Put the numbers, if they count, before a table that has a row for each name."""
        if not self.numbered:
            return rows
        numbers = ["no.", *self.numbered] if has_header else list(self.numbered)
        return [[number, *row] for number, row in zip(numbers, rows, strict=True)]

    def _spellings(self, name: str) -> tuple[str, str]:
        return folded(name), folded(self._spell(name))
