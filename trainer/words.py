"""Numbers and names as a report writes them."""

import math
from collections.abc import Iterable

from edge.model.card import Input
from edge.quantities import QUANTITIES, quantity_in
from edge.units import conversion

UNDEFINED = "–"


def percent(share: float) -> str:
    """Return a share as in '95.0%', or a dash for NaN."""
    return UNDEFINED if math.isnan(share) else f"{share:.1%}"


def with_interval(share: float, interval: tuple[float, float]) -> str:
    """Return a share as in '95.0% (95% interval 65.5% to 99.5%)'."""
    low, high = interval
    return f"{percent(share)} (95% interval {percent(low)} to {percent(high)})"


def score(value: float) -> str:
    """Return a score with two decimals, or a dash for NaN."""
    return UNDEFINED if math.isnan(value) else f"{value:.2f}"


def figure(value: float, unit: str = "") -> str:
    """Return a value with six digits and its unit. The small shares that gases have get no exponent."""
    rounded = float(f"{value:.6g}") + 0  # adding zero turns -0 into 0
    return f"{rounded:,.12g} {short(unit)}".rstrip()


def shown_unit(channel: Input) -> str:
    """Return the unit to show a channel in: ppm for a trace gas that the table has in %vol, or else its own."""
    quantity = QUANTITIES.get(quantity_in(channel.name) or "")
    is_trace_gas = quantity is not None and quantity.unit == "ppm"
    return "ppm" if is_trace_gas and channel.unit == "%vol" else channel.unit


def shown_scale(channel: Input) -> float:
    """Return what to multiply a channel's values by, to have them in the unit that is shown."""
    return conversion(channel.unit, shown_unit(channel)).scale


def bare_reading(value: float, channel: Input) -> str:
    """Return a channel's value in the unit that is shown, without that unit."""
    return figure(value * shown_scale(channel))


def reading(value: float, channel: Input) -> str:
    """Return a channel's value with its unit, as in '24 ppm' for 0.0024 %vol of CO."""
    return figure(value * shown_scale(channel), shown_unit(channel))


def counted(count: int, one: str, many: str = "") -> str:
    """Return '1 row' or '2 rows'. Give `many` if the plural does not just add an s."""
    plural = many or one + "s"
    return f"{count:,} {one if count == 1 else plural}"


def short(text: str, most: int = 40) -> str:
    """Return the text, cut to `most` characters with an ellipsis if it is longer."""
    return text if len(text) <= most else text[: most - 1] + "…"


def listed(names: Iterable[str], most: int = 8, width: int = 40) -> str:
    """Return 'a, b and c', or 'a, b and 7 more'. Each name is cut to `width` characters."""
    shown = [short(name, width) for name in names]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    if len(shown) < 2:
        return "".join(shown)
    return ", ".join(shown[:-1]) + " and " + shown[-1]
