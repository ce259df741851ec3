"""The statutory limits, and which of them hold at a place."""

from functools import cache
from importlib.resources import files

import msgspec

from edge.config.schema import Keys
from edge.errors import UserError, choices
from edge.monitor.limits import Level, Limit, parse_limit, strictest
from edge.quantities import QUANTITIES
from edge.units import conversion


class Entry(Keys):
    quantity: str
    level: Level
    when: str
    unit: str
    clause: str
    places: list[str] = []
    above_ambient: bool = False


class Preset(Keys):
    places: list[str]
    calibration_days: dict[str, float]  # by quantity, and for any `other`
    limits: list[Entry]


@cache
def load_preset(name: str) -> Preset:
    return msgspec.toml.decode(files(__name__).joinpath(f"{name}.toml").read_bytes(), type=Preset)


def calibration_days(name: str | None, quantity: str) -> float:
    days = load_preset("us" if name in (None, "none") else name).calibration_days
    return days.get(quantity, days["other"])


def preset_limits(
    name: str,
    quantity: str,
    unit: str,
    *,
    place: str | None = None,
    lel: float | None = None,
    ambient: float = 0,
) -> list[Limit]:
    """In `unit`, as `ambient` is. With no place, or one that the rule is silent on, the strictest."""
    preset = load_preset(name)
    if place is not None and place not in preset.places:
        raise UserError(f"the {name} preset has no place '{place}'; {choices(place, preset.places)}")
    entries = [entry for entry in preset.limits if entry.quantity == quantity]
    limits = []
    local = [entry for entry in entries if place in entry.places]
    for entry in local or entries:
        clause = (
            f"{entry.clause}; {place if place in entry.places else entry.places[0]}"
            if entry.places
            else entry.clause
        )
        limit = parse_limit(entry.when, entry.level, clause)
        if place and entry.places and not local:
            if limit.side != QUANTITIES[quantity].danger:
                continue  # another place's top air speed would be a false alarm here
            limit = limit._replace(clause=f"{entry.clause}; borrowed from {entry.places[0]}")
        value = conversion(entry.unit, unit, target_lel=lel)(limit.value)
        limits.append(limit._replace(value=round(value + ambient * entry.above_ambient, 12)))
    return strictest(limits)
