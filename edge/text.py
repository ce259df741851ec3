"""Making text from files and sensors safe to show."""

import re
from collections.abc import Sequence

FORMULA = re.compile(r"(?![+-]?[\d.]*$)[=+\-@]")


def printable(text: str) -> str:
    """Spell out control characters, so that no text can steer a terminal."""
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


def columns(rows: list[list[str]]) -> list[str]:
    """Lay rows out as left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
