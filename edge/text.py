"""Making text from files and sensors safe to show."""

import re
from collections.abc import Sequence

FORMULA = re.compile(r"(?![+-]?[\d.]*$)[=+\-@]")


def printable(text: str) -> str:
    """Spell out control characters, so that no text can steer a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def spreadsheet_text(text: str) -> str:
    """A CSV cell that a spreadsheet will show, and not run as a formula."""
    return printable("'" + text if FORMULA.match(text) else text)


def amount(value: float, unit: str) -> str:
    return f"{value:.6g} {unit}".rstrip()


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + ", ..." * (len(names) > most)


def columns(rows: list[list[str]]) -> list[str]:
    """Lay rows out as left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def duration_s(text: str) -> float | None:
    """From such as 90s, 3min, 8h or 7d."""
    found = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?(s|m|min|h|d)", text.lower())
    return float(found[1]) * {"s": 1, "h": 3600, "d": 86_400}.get(found[2], 60) if found else None


def duration_text(seconds: float) -> str:
    return f"{seconds / 60:g} min" if seconds % 60 == 0 else f"{seconds:g} s"
