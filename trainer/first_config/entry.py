"""An entry of a config that is being drafted, and how it is written as TOML."""

import json
import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from edge.config.marks import MARK
from edge.text import printable

WIDTH = 110


@dataclass
class Entry:
    """The keys of one entry, with the comments that go with it."""

    keys: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # sentences above it
    marks: list[str] = field(default_factory=list)  # what the user must settle

    def lines(self, name: str) -> list[str]:
        """Return it as an inline table, under its notes."""
        return [*comment(*self.notes), setting(name, self.keys, *self.marks)]


def comment(*sentences: str) -> list[str]:
    """Return sentences as the lines of a comment."""
    return [
        f"# {line}" for line in textwrap.wrap(printable(" ".join(sentences)), WIDTH, break_on_hyphens=False)
    ]


def setting(key: str, value: object, *marks: str) -> str:
    """Return a key and its value as one line, with any marks at its end."""
    return f"{key_text(key)} = {value_text(value)}{mark_text(marks)}"


def mark_text(marks: Iterable[str]) -> str:
    """Return the comment that marks a line as one to check, or nothing if there are no marks."""
    text = printable("; ".join(marks))
    return f"  # {MARK}: {text}" if text else ""


def key_text(key: str) -> str:
    """Return a key as TOML, in quotes if it needs them."""
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else value_text(key)


def value_text(value: object) -> str:
    """Return a value as TOML, on one line."""
    if isinstance(value, dict):
        return "{ " + ", ".join(setting(key, each) for key, each in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(value_text, value)) + "]"
    if isinstance(value, float):
        return f"{value:.12g}"
    # TOML has JSON's escapes. It also needs one for DEL, and a reader needs one for whatever cannot be seen.
    text = json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08X}" for each in text)
