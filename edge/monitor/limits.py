"""A limit on one channel, and what its limits do together."""

import operator
import re
from collections.abc import Iterable
from itertools import groupby
from typing import Literal, NamedTuple

from edge.errors import UserError
from edge.monitor.causes import Cause, Source
from edge.quantities import Side
from edge.text import amount

Level = Literal["warning", "alarm", "cutoff"]
LEVELS: tuple[Level, ...] = ("warning", "alarm", "cutoff")
COMPARE = {">=": operator.ge, ">": operator.gt, "<=": operator.le, "<": operator.lt}


class Limit(NamedTuple):
    level: Level
    operator: str
    value: float
    clause: str
    lets_power_return: bool = False  # a warning that lies before the restore level

    @property
    def side(self) -> Side:
        return "high" if self.operator[0] == ">" else "low"

    @property
    def order(self) -> tuple[Side, float, bool]:
        """On one side, a worsening reading meets the limit with the lower order first."""
        return self.side, self.value if self.side == "high" else -self.value, "=" not in self.operator

    @property
    def raises(self) -> Literal["warning", "alarm"]:
        """A cut-off is an alarm too, since people must know why the power went."""
        return "warning" if self.level == "warning" else "alarm"

    def cause(self, channel: str) -> Cause:
        return Cause(Source.LIMIT, f"{self.side}_{self.level}", channel)

    def breached_by(self, reading: float) -> bool:
        return bool(COMPARE[self.operator](reading, self.value))

    def eased(self, hysteresis: float) -> "Limit":
        """What a reading must be clear of before this limit lets go."""
        return self._replace(
            value=round(self.value + (-hysteresis if self.side == "high" else hysteresis), 12)
        )

    def text(self, unit: str) -> str:
        return f"{self.operator} {amount(self.value, unit)}"


class Thresholds(NamedTuple):
    """The first limit on one side that does each thing."""

    side: Side
    warning: Limit  # or more than warns
    alarm: Limit | None
    cutoff: Limit | None
    restore: Limit | None  # the power may return only while this one is not broken


def thresholds(limits: Iterable[Limit]) -> list[Thresholds]:
    found = []
    for side, group in groupby(sorted(limits, key=lambda limit: limit.order), lambda limit: limit.side):
        own = list(group)
        alarm = next((limit for limit in own if limit.raises == "alarm"), None)
        cutoff = next((limit for limit in own if limit.level == "cutoff"), alarm)
        restore = next((limit for limit in own if not limit.lets_power_return), None)
        found.append(Thresholds(side, own[0], alarm, cutoff, restore))
    return found


def parse_limit(text: str, level: Level, clause: str) -> Limit:
    found = re.fullmatch(r"\s*([<>]=?)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*", text)
    if not found:
        raise UserError(
            f'\'{text}\' is not a limit; write it as ">= 1.5" or "< 19.5", in the channel\'s unit'
        )
    return Limit(level, found[1], float(found[2]), clause)


def strictest(limits: Iterable[Limit]) -> list[Limit]:
    """For each side, the first limit of each level that a worsening reading meets. An alarm hides later warnings."""
    kept: dict[tuple[Side, Level], Limit] = {}
    for limit in sorted(limits, key=lambda limit: (limit.order, limit.level != "alarm")):
        if limit.level != "warning" or (limit.side, "alarm") not in kept:
            kept.setdefault((limit.side, limit.level), limit)
    return list(kept.values())
