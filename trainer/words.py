"""Numbers and names as a report writes them."""

import math
from collections.abc import Iterable

UNDEFINED = "–"


def percent(share: float) -> str:
    return UNDEFINED if math.isnan(share) else f"{share:.1%}"


def score(value: float) -> str:
    return UNDEFINED if math.isnan(value) else f"{value:.2f}"


def figure(value: float, unit: str = "") -> str:
    """Five digits, and no exponent for the small shares that gases have."""
    return f"{float(f'{value:.5g}') + 0:,.12g} {short(unit)}".rstrip()


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def short(text: str, most: int = 40) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def listed(names: Iterable[str], most: int = 8, width: int = 40) -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = [short(name, width) for name in names]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
