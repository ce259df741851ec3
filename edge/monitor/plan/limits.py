"""A limit on one channel, and what its limits do together."""

import operator
import re
from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Literal, NamedTuple

from edge.errors import UserError
from edge.monitor.causes import Cause, Source
from edge.quantities import Side
from edge.text import amount

if TYPE_CHECKING:  # the console reads a config without numpy
    from edge.model.card import Floats
    from edge.monitor.stretch import Flags

Level = Literal["warning", "alarm", "cutoff"]
LEVELS: tuple[Level, ...] = ("warning", "alarm", "cutoff")
COMPARE = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class Limit(NamedTuple):
    """One comparison, such as ">= 1.5", with its level."""

    level: Level
    operator: str
    value: float
    clause: str  # the rule that it comes from
    lets_power_return: bool = False  # a warning that lies before the restore level

    @property
    def side(self) -> Side:
        """The dangerous side."""
        return "high" if self.operator[0] == ">" else "low"

    @property
    def safe_side_word(self) -> str:
        return "below" if self.side == "high" else "above"

    @property
    def order(self) -> tuple[Side, float, bool]:
        """A key for sorting. On one side, a worsening reading meets the limit with the lower order first."""
        towards_danger = self.value if self.side == "high" else -self.value
        allows_equal = "=" not in self.operator
        return self.side, towards_danger, allows_equal

    @property
    def raises(self) -> Literal["warning", "alarm"]:
        """The level of its alert. A cut-off is an alarm too, since people must know why the power went."""
        return "warning" if self.level == "warning" else "alarm"

    def cause(self, channel: str) -> Cause:
        return Cause(Source.LIMIT, f"{self.side}_{self.level}", channel)

    def breached_by(self, reading: float) -> bool:
        return bool(COMPARE[self.operator](reading, self.value))

    def breaches(self, values: "Floats") -> "Flags":
        """Return which of many values break it. NaN does not."""
        flags: Flags = COMPARE[self.operator](values, self.value)
        return flags

    def eased(self, hysteresis: float) -> "Limit":
        """Return the limit moved towards safety. A reading must be clear of that before the alert clears."""
        shift = -hysteresis if self.side == "high" else hysteresis
        return self._replace(value=round(self.value + shift, 12))

    def text(self, unit: str) -> str:
        return f"{self.operator} {amount(self.value, unit)}"


class Thresholds(NamedTuple):
    """The first limit on one side that does each thing."""

    side: Side
    warning: Limit  # the first limit of any level
    alarm: Limit | None
    cutoff: Limit | None
    restore: Limit | None  # the power may return only while this one is not broken


def thresholds(limits: Iterable[Limit]) -> list[Thresholds]:
    """Return the thresholds of each side that has a limit."""
    found = []
    ordered = sorted(limits, key=lambda limit: limit.order)
    for side, group in groupby(ordered, lambda limit: limit.side):
        own = list(group)
        alarm = next((limit for limit in own if limit.raises == "alarm"), None)
        cutoff = next((limit for limit in own if limit.level == "cutoff"), alarm)
        restore = next((limit for limit in own if not limit.lets_power_return), None)
        found.append(Thresholds(side, own[0], alarm, cutoff, restore))
    return found


def parse_limit(text: str, level: Level, clause: str) -> Limit:
    """Read a text such as ">= 1.5". Raise UserError if it is no limit."""
    found = re.fullmatch(r"\s*([<>]=?)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*", text)
    if not found:
        raise UserError(
            f'\'{text}\' is not a limit; write it as ">= 1.5" or "< 19.5", in the channel\'s unit'
        )
    return Limit(level, found[1], float(found[2]), clause)


def strictest(limits: Iterable[Limit]) -> list[Limit]:
    """Return the first limit of each side and level that a worsening reading meets.

    A warning that does not come before the alarm is left out.
    """
    kept: dict[tuple[Side, Level], Limit] = {}
    for limit in sorted(limits, key=lambda limit: (limit.order, limit.level != "alarm")):
        is_late_warning = limit.level == "warning" and (limit.side, "alarm") in kept
        if not is_late_warning:
            kept.setdefault((limit.side, limit.level), limit)
    return list(kept.values())
