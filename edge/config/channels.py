"""From a channel's keys to a channel with its limits. Whatever could hide gas stops start-up."""

import math
import re
from contextlib import suppress

from edge.config.derived import Source, derivation
from edge.config.presets import calibration_days, preset_limits
from edge.config.schema import ChannelKeys, DerivedKeys, FileKeys, OwnLimits
from edge.config.signature import signature
from edge.errors import UserError, choices, closest
from edge.formulas import EXPLOSIVE
from edge.monitor.channel import Channel
from edge.monitor.limits import LEVELS, Limit, parse_limit, strictest
from edge.quantities import QUANTITIES, Side, gas_named_in, quantity_name, slug
from edge.units import CONCENTRATIONS, NoConversion, conversion, usual_unit
from firmware_bridge.device import Device

DRIFT_SHARE = 0.02  # of the range


def build_channel(name: str, keys: ChannelKeys, file: FileKeys, devices: dict[str, Device]) -> Channel:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise UserError("name a channel with at most 40 letters, digits and underscores")
    if keys.device not in devices:
        raise UserError(f"there is no device '{keys.device}'; {choices(keys.device, devices)}")
    device, field = devices[keys.device], (keys.field or name).lower()
    low, high = keys.range
    if low >= high:
        raise UserError("write `range` as [lowest, highest], from the sensor's data sheet")
    quantity = quantity_name(keys.quantity or name)
    unit = usual_unit(keys.unit, quantity)
    if unit == "%LEL":
        conversion(unit, "%vol", source_lel=keys.lel)
    elif keys.lel:
        raise UserError("`lel` is for a channel in %LEL; remove it, or mend `unit`")

    if objection := device.objection(field, unit, low, high):
        raise UserError(f"device '{keys.device}' {objection}")
    if keys.quantity and quantity not in QUANTITIES and closest(quantity, QUANTITIES):
        raise UserError(f"there is no quantity '{keys.quantity}'; {choices(quantity, QUANTITIES)}")

    known = QUANTITIES.get(quantity) or gas_named_in(quantity)
    is_gas = known.is_gas if known else unit in CONCENTRATIONS or unit == "mg/m3"
    channel = Channel(
        name=name,
        device=keys.device,
        location=f"{device.driver} {device.location()}",
        field=field,
        quantity=quantity,
        unit=unit,
        lel=keys.lel,
        low=low,
        high=high,
        drift=_drift(keys, quantity, unit),
        hazardous=is_gas and (known is None or known.danger == "high"),
        stale_s=device.stale_s,
        warmup_s=device.warmup_s,
        limits=_limits(keys, file, quantity, unit),
        calibration_days=keys.calibration_days
        or calibration_days(keys.limits if isinstance(keys.limits, str) else file.limits, quantity),
        normal=_normal(keys, quantity, unit),
        own_hysteresis=keys.hysteresis,
        hold_s=file.hold_s if keys.hold_s is None else keys.hold_s,
        latch=frozenset(keys.latch),
        flammable=known.flammable if known else is_gas,
        signature=signature(device, file.devices[keys.device], field, unit),
    )
    if (keys.limits or file.limits) != "none":
        _require_a_limit(channel, is_gas or (unit == "%" and not known), file.limits)
    if quantity == "o2" and unit == "%vol" and channel.full_scale <= 21:
        raise UserError("fresh air would be over-range; give the sensor's whole `range`, such as [0, 25]")
    for limit in channel.limits:
        if not low < limit.value < channel.full_scale and not (limit.operator == "<=" and limit.value == low):
            raise UserError(
                f"the {limit.level} limit {limit.text(unit)} ({limit.clause}) is beyond what the range "
                f"[{low:g}, {high:g}] can show; mend `range` or `unit`, or give the channel its own limit"
            )
        if not low < limit.eased(channel.hysteresis(limit)).value < channel.full_scale and keys.hysteresis:
            raise UserError(
                f"the {limit.level} could never clear within the range; give a smaller `hysteresis`"
            )
    return channel


def build_derived(name: str, keys: DerivedKeys, file: FileKeys, sensed: dict[str, Channel]) -> Channel:
    if name in sensed or name != slug(name):
        raise UserError("give it a name of its own, in small letters, digits and underscores")
    found = derivation(keys, {n: Source(c.quantity, c.unit, c.lel) for n, c in sensed.items()})
    limits = _own_limits(keys.limits or OwnLimits(), "high")
    if keys.formula == "coward":
        if not all(limit.breached_by(EXPLOSIVE) for limit in limits):
            raise UserError(f"an explosive mixture is {EXPLOSIVE}, and would not reach this limit; lower it")
        usual = _own_limits(OwnLimits(warning=">= 1", alarm=">= 2"), "high")
        limits += [limit for limit in usual if limit.level not in {own.level for own in limits}]
    return Channel(
        name=name,
        device="",
        field=name,
        quantity=name,
        unit=found.unit,
        lel=None,
        low=-1e12,
        high=1e12,
        drift=0,
        hazardous=False,
        stale_s=math.inf,
        warmup_s=0,
        limits=tuple(strictest(limits)),
        normal=0,
        own_hysteresis=keys.hysteresis,
        hold_s=file.hold_s if keys.hold_s is None else keys.hold_s,
        latch=frozenset(keys.latch),
        calibration_days=math.inf,
        derivation=found,
        signature=found.text(),
    )


def _require_a_limit(channel: Channel, needs_one: bool, preset: str | None) -> None:
    known = QUANTITIES.get(channel.quantity) or gas_named_in(channel.quantity)
    side = known.danger if known else None
    if needs_one and not any(side in (None, limit.side) for limit in channel.limits):
        source = f"the {preset} preset has none for '{channel.quantity}'" if preset else "no preset is chosen"
        raise UserError(
            f"a gas needs a limit on its dangerous side, and {source}; set `quantity`, choose "
            'limits = "us" or "cn", give it limits = { alarm = ">= 50" }, or say limits = "none"'
        )


def _normal(keys: ChannelKeys, quantity: str, unit: str) -> float:
    if known := QUANTITIES.get(quantity) or gas_named_in(quantity):
        with suppress(UserError):
            return conversion(known.unit, unit, target_lel=keys.lel)(known.fresh_air)
    return keys.range[0]


def _drift(keys: ChannelKeys, quantity: str, unit: str) -> float:
    if keys.drift is not None:
        return keys.drift
    drift = DRIFT_SHARE * (keys.range[1] - keys.range[0])
    if (known := QUANTITIES.get(quantity)) and known.drift:
        with suppress(UserError):
            drift = min(drift, conversion(known.unit, unit, target_lel=keys.lel)(known.drift))
    return drift


def _limits(keys: ChannelKeys, file: FileKeys, quantity: str, unit: str) -> tuple[Limit, ...]:
    danger = QUANTITIES[quantity].danger if quantity in QUANTITIES else None
    own = _own_limits(keys.limits, danger) if isinstance(keys.limits, OwnLimits) else []
    preset = keys.limits if isinstance(keys.limits, str) else file.limits
    statutory = []
    if preset not in (None, "none"):
        try:
            ambient = keys.ambient
            if ambient is None and quantity == "co":
                ambient = conversion("ppm", unit, target_lel=keys.lel)(file.ambient)
            statutory = preset_limits(
                preset, quantity, unit, place=keys.place or file.place, lel=keys.lel, ambient=ambient or 0
            )
        except NoConversion as error:
            if not any(limit.raises == "alarm" for limit in own):
                raise UserError(
                    f"{error} for the {preset} preset; mend `unit`, or give the channel its own limit"
                ) from None
    replaced = {(limit.level, limit.side) for limit in own}
    limits = strictest(own + [limit for limit in statutory if (limit.level, limit.side) not in replaced])
    for limit in own:
        if limit not in limits:
            raise UserError(
                f"the {limit.level} limit {limit.text(unit)} lies behind another limit; mend or remove it"
            )
    highs, lows = ([limit.value for limit in limits if limit.side == side] for side in ("high", "low"))
    if highs and lows and min(highs) <= max(lows):
        raise UserError("these limits leave no reading that is safe; check each > and <")
    return tuple(limits)


def _own_limits(own: OwnLimits, danger: Side | None) -> list[Limit]:
    limits = []
    for level in LEVELS:
        given = getattr(own, level)
        if isinstance(given, float):
            if danger is None:
                raise UserError(f'say which side is dangerous: {level} = ">= {given:g}" or "<= {given:g}"')
            given = f"{'>=' if danger == 'high' else '<='} {given}"
        limits += [
            parse_limit(text, level, "config") for text in ([given] if isinstance(given, str) else given)
        ]
    return limits
