"""Making text from files and sensors safe to show."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

FORMULA = re.compile(r"(?![+-]?[\d.]*$)[=+\-@]")

Table = list[list[str]]  # rows of cells
Spell = Callable[[str], str]  # gives the characters that a terminal is sent for a text


def printable(text: str) -> str:
    """Spell out control characters, so that no text can steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_text(text: str) -> str:
    """Return a CSV cell that a spreadsheet will show, and not run as a formula."""
    return printable("'" + text if FORMULA.match(text) else text)


def amount(value: float, unit: str) -> str:
    """Write a number, to six digits, with its unit."""
    return f"{value:.6g} {unit}".rstrip()


def comma_list(names: Sequence[str], most: int = 8) -> str:
    """Join the first names with commas, and end with "..." if there are more."""
    shown = ", ".join(names[:most])
    return f"{shown}, ..." if len(names) > most else shown


def width(text: str) -> int:
    """Return how many columns of a terminal the text fills. A Chinese character fills two, and an accent none."""
    if text.isascii():
        return len(text)
    letters = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in ("W", "F") else 1 for c in letters)


def columns(rows: Table, spell: Spell = printable) -> list[str]:
    """Lay rows out as left-aligned columns."""
    rows = [list(map(spell, row)) for row in rows]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(_padded, row, widths)).rstrip() for row in rows]


def lay_out(parts: Iterable[str | Table]) -> list[str]:
    """Turn lines and tables into lines that are safe to show."""
    return [
        line for part in parts for line in ([printable(part)] if isinstance(part, str) else columns(part))
    ]


def _padded(cell: str, to: int) -> str:
    return cell + " " * (to - width(cell))
