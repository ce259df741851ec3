"""A channel's limits: the preset's, with the config's own in their place. None is lost by accident."""

from collections.abc import Sequence

from edge.config.naming import is_concentration, is_speed_or_temperature, places_in
from edge.config.presets import load_preset, preset_limits
from edge.config.schema import MOST_AMBIENT_PPM, ChannelSettings, FileSettings, OwnLimits
from edge.errors import UserError
from edge.monitor.plan.limits import LEVELS, Limit, parse_limit, strictest, thresholds
from edge.quantities import QUANTITIES, Side, known_quantity
from edge.units import NoConversion, conversion

LEAST_METHANE_LEL = 4.4
WAIVER_CURE = 'if the mine has approval for that, name it, as in waiver = "ventilation plan 7"'
ACTS = {"warning": "warns", "alarm": "sounds", "cutoff": "cuts the power", "restore": "keeps the power off"}


def channel_limits(
    name: str, settings: ChannelSettings, file: FileSettings, quantity: str, unit: str
) -> tuple[Limit, ...]:
    """Return the limits in force on a channel. One that is looser than the preset's needs a waiver."""
    danger = QUANTITIES[quantity].danger if quantity in QUANTITIES else None
    own = own_limits(settings.limits, danger) if isinstance(settings.limits, OwnLimits) else []
    preset = settings.preset(file)
    statutory = []
    if preset and preset != "none":
        try:
            statutory = _statutory(preset, name, settings, file, quantity, unit)
        except NoConversion as error:
            if not any(limit.raises == "alarm" for limit in own):
                raise UserError(
                    f"{error} for the {preset} preset; fix `unit`, or give the channel its own limit"
                ) from None
            # Volts or counts mean what the user says, but 300 mg/m3 may well be looser than the preset.
            if (is_concentration(unit) or is_speed_or_temperature(unit)) and not settings.waiver:
                raise UserError(
                    f"{error}, so its limits may be looser than the {preset} preset; fix `unit`, or {WAIVER_CURE}"
                ) from None
    limits = _merged(own, statutory, unit)
    if not settings.waiver:
        _refuse_looser(limits, statutory, unit)
    return tuple(limits)


def own_limits(own: OwnLimits, danger: Side | None) -> list[Limit]:
    """Return the limits that a config gives. A bare number is a limit on the dangerous side."""
    limits = []
    for level in LEVELS:
        given = getattr(own, level)
        if isinstance(given, float):
            if danger is None:
                raise UserError(f'say which side is dangerous: {level} = ">= {given:g}" or "<= {given:g}"')
            operator = ">=" if danger == "high" else "<="
            given = f"{operator} {given}"
        texts = [given] if isinstance(given, str) else given
        limits += [parse_limit(text, level, "config") for text in texts]
    return limits


def _statutory(
    preset: str, name: str, settings: ChannelSettings, file: FileSettings, quantity: str, unit: str
) -> list[Limit]:
    """Return the preset's limits for a channel, at its place."""
    place = settings.place or file.place
    places = [place] if place else []
    if places and not settings.place and not settings.quantity and not known_quantity(name):
        # The name chose the quantity, so ch4_return must not get only a face's looser limits.
        places += places_in(name, load_preset(preset).places)
    ambient = settings.ambient or 0
    if quantity == "co":
        from_ppm = conversion("ppm", unit, target_lel=settings.lel)
        ambient = from_ppm(file.ambient) if settings.ambient is None else settings.ambient
        if ambient > from_ppm(MOST_AMBIENT_PPM) and not settings.waiver:
            raise UserError(
                f"`ambient` is in {unit} here, and is above {MOST_AMBIENT_PPM} ppm; {WAIVER_CURE}"
            )
    if quantity == "ch4" and settings.lel and settings.lel < LEAST_METHANE_LEL and not settings.waiver:
        raise UserError(
            f"methane's `lel` is 5.0 or 4.4, and {settings.lel:g} loosens every limit; {WAIVER_CURE}"
        )
    return preset_limits(
        preset, quantity, unit, places=places, lel=settings.lel, ambient=ambient, lowest=settings.range[0]
    )


def _merged(own: Sequence[Limit], statutory: Sequence[Limit], unit: str) -> list[Limit]:
    """Return the statutory limits, with the config's own in place of those of the same level and side."""
    replaced = {(limit.level, limit.side) for limit in own}
    # An alarm of the config's cuts the power, unless the config gives a cut-off too.
    replaced |= {("cutoff", limit.side) for limit in own if limit.level == "alarm"}
    kept = [limit for limit in statutory if (limit.level, limit.side) not in replaced]
    limits = strictest([*own, *kept])
    for limit in own:
        if limit not in limits and not any(limit.order == other.order for other in kept):
            raise UserError(
                f"the {limit.level} limit {limit.text(unit)} lies behind another limit, which acts first; "
                "fix or remove it"
            )
    highs = [limit.value for limit in limits if limit.side == "high"]
    lows = [limit.value for limit in limits if limit.side == "low"]
    if highs and lows and min(highs) <= max(lows):
        raise UserError("these limits leave no reading that is safe; check each > and <")
    return limits


def _refuse_looser(limits: Sequence[Limit], statutory: Sequence[Limit], unit: str) -> None:
    in_force = {each.side: each for each in thresholds(limits)}
    for required in thresholds(statutory):
        for level in ("alarm", "cutoff", "warning", "restore"):
            rule = getattr(required, level)
            actual = getattr(in_force[required.side], level)
            if rule and actual.order > rule.order:
                raise UserError(
                    f"the limit {actual.text(unit)} is looser than the preset, which {ACTS[level]} at "
                    f"{rule.text(unit)} ({rule.clause}); make it as strict, or {WAIVER_CURE}"
                )
