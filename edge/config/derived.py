"""From a [derived] entry to its derivation, for the gateway's channels or a table's columns."""

from collections.abc import Mapping
from typing import NamedTuple

from edge.config.schema import DerivedSettings
from edge.errors import SharedMistake, UserError, choices
from edge.monitor.plan.derived import Derivation
from edge.quantities import QUANTITIES
from edge.units import Conversion, NoConversion, conversion

# The quantities that each formula takes, in order, and the unit that it gives.
FORMULAS: dict[str, tuple[tuple[str, ...], str]] = {
    "graham": (("co", "o2", "co2", "ch4"), ""),
    "co_co2": (("co", "co2"), ""),
    "co_make": (("co", "airflow"), "L/min"),
    "coward": (("ch4", "o2"), ""),
    "ratio": (("a gas", "a gas"), ""),
    "rate": (("a channel",), ""),
}
NOISE_PPM = 1.0
RATE_WINDOW_S = 600.0


class Source(NamedTuple):
    """A channel or a column that a formula can use."""

    quantity: str
    unit: str
    lel: float | None = None


def derivation(settings: DerivedSettings, available: Mapping[str, Source]) -> Derivation:
    """Return how to compute a derived channel from the sources that are available, by name."""
    formula = settings.formula
    quantities, unit = FORMULAS[formula]
    for key, its_formula in (("area_m2", "co_make"), ("noise_ppm", "ratio"), ("window_s", "rate")):
        if getattr(settings, key) is not None and formula != its_formula:
            raise UserError(f"`{key}` is for the formula {its_formula}; remove it")
    if settings.area_m2:
        quantities = ("co", "air_speed")
    names = _source_names(settings, quantities, available)
    if formula == "rate":
        [name] = names
        window_s = settings.window_s or RATE_WINDOW_S
        return Derivation(formula, ((name, Conversion()),), (window_s,), f"{available[name].unit}/h")
    sources = tuple(
        (name, _conversion(name, available[name], quantity, settings))
        for name, quantity in zip(names, quantities, strict=True)
    )
    if formula == "ratio":
        noise_vol = (settings.noise_ppm or NOISE_PPM) / 1e4
        return Derivation(formula, sources, (noise_vol,), unit)
    return Derivation(formula, sources, (), unit)


def _source_names(
    settings: DerivedSettings, quantities: tuple[str, ...], available: Mapping[str, Source]
) -> list[str]:
    """Return the source of each quantity that the formula takes."""
    formula = settings.formula
    if not settings.of and formula in ("rate", "ratio"):
        raise UserError(f"{formula} takes {' and '.join(quantities)}; say which with `of = [...]`")
    names = settings.of or [_only_source(quantity, available) for quantity in quantities]
    if len(names) != len(quantities):
        raise UserError(f"{formula} takes {', '.join(quantities)}; give `of` one channel for each")
    for name, wanted in zip(names, quantities, strict=True):
        if name not in available:
            raise SharedMistake(
                f"there is no channel '{name}'; {choices(name, available)}", f"channels.{name}"
            )
        measured = available[name].quantity
        if wanted in QUANTITIES and measured in QUANTITIES and measured != wanted:
            raise UserError(f"'{name}' is not {wanted}; put `of` in the order {', '.join(quantities)}")
    return names


def _only_source(quantity: str, available: Mapping[str, Source]) -> str:
    found = [name for name, source in available.items() if source.quantity == quantity]
    if len(found) != 1:
        problem = f"it needs {quantity}; add such a channel, or say which with `of = [...]`"
        raise SharedMistake(problem, "" if found else f"channels.{quantity}")
    return found[0]


def _conversion(name: str, source: Source, quantity: str, settings: DerivedSettings) -> Conversion:
    """Return the conversion from a source's unit to the one that the formula takes."""
    unit = {"airflow": "m3/s", "air_speed": "m/s"}.get(quantity, "%vol")
    try:
        found = conversion(source.unit, unit, source_lel=source.lel)
    except NoConversion:
        raise UserError(f"'{name}' is in '{source.unit}', and is needed in {unit}; fix its unit") from None
    return (
        Conversion(found.scale * settings.area_m2) if settings.area_m2 and quantity == "air_speed" else found
    )
