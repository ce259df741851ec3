"""Writing a reading for a person: with no more digits than its sensor has, and on its true side of each limit."""

import math
from collections.abc import Collection, Iterable
from typing import Protocol

MOST_DECIMALS = 9
SIGNIFICANT_DIGITS = 3  # of a computed value
STEPS_IN_RANGE = 200
STEPS_TO_LIMIT = 5
LARGEST = 1e15  # a larger number is written with an exponent


class HasValue(Protocol):
    """A limit, in any of its forms."""

    @property
    def value(self) -> float: ...


def default_decimals(span: float, limits: Iterable[HasValue], usual_step: float = math.inf) -> int:
    """Return the fewest decimals that show a usual sensor's step, and enough steps in the range and to each limit."""
    to_limits = [abs(limit.value) / STEPS_TO_LIMIT for limit in limits if limit.value]
    step = min(usual_step, span / STEPS_IN_RANGE, *to_limits) * 1.001  # so that 0.00999... counts as 0.01
    return next((count for count in range(MOST_DECIMALS) if 1 / 10**count <= step), MOST_DECIMALS)


def ends_at(value: float, decimals: int) -> bool:
    """Return whether a number has just so many decimals, as far as 32 bits can tell."""
    return not _fits(value, decimals - 1) and _fits(value, decimals)


def _fits(value: float, decimals: int) -> bool:
    return math.isclose(round(value, decimals), value, rel_tol=2e-7, abs_tol=1e-9)


def reading_text(
    value: float, decimals: int | None, limits: Collection[HasValue] | None, unit: str = ""
) -> str:
    """Write a reading with at most `decimals` decimals, or with three significant digits if that is None.

    It gets more where rounding would move it onto a limit, off one or across one. If the limits are not
    known, as those of an old gateway are not, it gets six digits.
    """
    if limits is None or not abs(value) < LARGEST:
        return f"{value:.6g} {unit}".rstrip()
    if decimals is None:
        decimals = SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(abs(value) or 1))
    decimals = min(max(decimals, 0), MOST_DECIMALS)
    while (shown := round(value, decimals)) != value and _meets_a_limit(value, shown, limits):
        decimals += 1
    text = f"{shown:z.{decimals}f}"
    if decimals:
        text = text.rstrip("0").removesuffix(".")
    return f"{text} {unit}" if unit else text


def _meets_a_limit(value: float, shown: float, limits: Iterable[HasValue]) -> bool:
    return any(value <= limit.value <= shown or shown <= limit.value <= value for limit in limits)
