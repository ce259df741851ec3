"""Lengths of time, as people type them and as Firedamp writes them."""

import re

from edge.errors import UserError

UNIT_SECONDS = {"d": 86_400, "h": 3600, "min": 60, "s": 1}
DURATION = re.compile(r"(?P<number>\d{1,7}(?:\.\d+)?)(?: ?(?P<unit>s|m|min|h|d))?")


def parse_duration(text: str, default_unit: str = "") -> float:
    """Return the seconds in a text such as 90s, 3min, 8h or 7d. A bare number needs `default_unit`."""
    found = DURATION.fullmatch(text.lower())
    if not found or not (found["unit"] or default_unit):
        raise UserError(f"'{text}' is not a length of time; write it with its unit, as in 90s, 15m, 8h or 7d")
    unit = found["unit"] or default_unit
    return float(found["number"]) * UNIT_SECONDS["min" if unit == "m" else unit]


def duration_text(seconds: float) -> str:
    """Write a length of time in its two largest units, such as '3 h 20 min'."""
    if seconds < 1:
        return f"{round(seconds, 3):g} s"
    if seconds < 59.95:
        return f"{round(seconds, 1):g} s"
    left = round(seconds)
    counts: list[tuple[int, str]] = []
    for unit, size in UNIT_SECONDS.items():
        count, left = divmod(left, size)
        if count or counts:
            counts.append((count, unit))
    return " ".join(f"{count} {unit}" for count, unit in counts[:2] if count)
