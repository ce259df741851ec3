"""From a channel's settings to a channel with its limits. Whatever could hide gas stops start-up."""

import math
from collections.abc import Sequence
from contextlib import suppress

from msgspec import structs

from edge.config.derived import Source, derivation
from edge.config.limits import channel_limits, own_limits
from edge.config.naming import CHANNEL_NAME, is_concentration, is_speed_or_temperature, quantity_of
from edge.config.presets import calibration_days
from edge.config.schema import NO_RANGE, ChannelSettings, DerivedSettings, FileSettings, OwnLimits
from edge.config.signature import signature, signed_unit
from edge.config.switches import build_switch, is_switch
from edge.digits import default_decimals
from edge.errors import Mistakes, SharedMistake, UserError
from edge.formulas import EXPLOSIVE
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.limits import Limit, strictest
from edge.quantities import QUANTITIES, quantity_name, slug
from edge.units import conversion, gas_of_unit, spellings, usual_unit
from firmware_bridge.device import Device

DRIFT_SHARE = 0.02  # of the range


def build_channel(name: str, settings: ChannelSettings, file: FileSettings, device: Device) -> Channel:
    """Return the channel for an entry of [channels], with its limits."""
    if not CHANNEL_NAME.fullmatch(name):
        raise UserError("name a channel with at most 40 letters, digits and underscores")
    if is_switch(settings):
        return build_switch(name, settings, file, device)
    if settings.range == NO_RANGE:
        raise UserError(
            'it needs a `range` of [lowest, highest]; add that, or for a contact set unit = "switch"'
        )
    low, high = settings.range
    if low >= high:
        with Mistakes() as mistakes:
            mistakes.add(UserError("write `range` as [lowest, highest], from the sensor's data sheet"))
            if low > high:  # so that a reversed range hides no other mistake
                build_channel(name, structs.replace(settings, range=(high, low)), file, device)
    quantity = quantity_of(name, settings)
    unit = usual_unit(settings.unit, quantity)
    try:
        return _channel(name, settings, file, device, quantity, unit)
    except UserError as error:
        if unit == settings.unit:
            raise
        # The spelling may be what brought the limits that it breaks.
        meaning = f"{unit} of {quantity}" if gas_of_unit(settings.unit) else unit
        error.args = (f"{error} (its unit '{settings.unit}' is read as {meaning})",)
        raise


def _channel(
    name: str, settings: ChannelSettings, file: FileSettings, device: Device, quantity: str, unit: str
) -> Channel:
    field = (settings.field or name).lower()
    low, high = settings.range
    if unit == "%LEL":
        conversion(unit, "%vol", source_lel=settings.lel)
    elif settings.lel:
        raise UserError("`lel` is for a channel in %LEL; remove it, or fix `unit`")

    if mistake := device.channel_mistake(field, unit, low, high):
        raise UserError(f"device '{settings.device}' {mistake}")

    known = QUANTITIES.get(quantity)
    is_gas = known.is_gas if known else is_concentration(unit)
    limits = channel_limits(name, settings, file, quantity, unit)
    drift = _drift(settings, quantity, unit)
    preset = settings.preset(file)
    channel = Channel(
        name=name,
        device=settings.device,
        location=f"{device.driver} {device.location()}",
        field=field,
        quantity=quantity,
        guessed=quantity != quantity_name(settings.quantity or name),
        unit=unit,
        lel=settings.lel,
        low=low,
        high=high,
        drift=drift,
        plausible=settings.plausible or _plausible(quantity, unit, settings.lel, drift, limits),
        hazardous=is_gas and (known is None or known.danger == "high"),
        stale_s=device.stale_s,
        warmup_s=device.warmup_s,
        limits=limits,
        waiver=settings.waiver,
        calibration_days=settings.calibration_days or calibration_days(preset, quantity),
        needs_calibration=(is_gas and low <= 0) or settings.calibration_days is not None,
        is_local=not device.is_gateway,
        normal=_normal(settings, quantity, unit),
        own_hysteresis=settings.hysteresis,
        hold_s=file.hold_s_of(settings),
        latch=frozenset(settings.latch),
        flammable=known.flammable if known else is_gas,
        frozen_s=math.inf if settings.frozen_s == "never" else settings.frozen_s,
        decimals=_decimals(settings, quantity, unit, limits),
        may_be_finer=settings.decimals is None,
        signature=signature(
            device, file.devices.get(settings.device, {}), field, signed_unit(settings.unit, unit)
        ),
    )
    if (settings.limits or file.limits) != "none":
        if is_gas:
            _require_a_limit(channel, "a gas", preset)
        elif _may_be_mine_air(channel):
            _require_a_limit(channel, f"a channel in {unit}", preset)
    _refuse_unusable_levels(channel)
    return channel


def _may_be_mine_air(channel: Channel) -> bool:
    """Say whether its unit suggests a quantity that has limits, while its name leaves that in doubt."""
    is_known = channel.quantity in QUANTITIES
    if is_speed_or_temperature(channel.unit):
        return channel.guessed or not is_known
    return channel.unit == "%" and not is_known


def _refuse_unusable_levels(channel: Channel) -> None:
    """Refuse a limit that the sensor's range could never reach, or never clear."""
    low, high = channel.low, channel.high
    if not channel.plausible[0] < channel.plausible[1]:
        raise UserError("write `plausible` as [lowest, highest], in the channel's unit")
    if channel.quantity == "o2" and channel.unit == "%vol" and channel.full_scale <= 21:
        raise UserError("fresh air would be over-range; give the sensor's whole `range`, such as [0, 25]")
    for limit in channel.limits:
        is_at_bottom = limit.operator == "<=" and limit.value == low
        if not (low < limit.value < channel.full_scale or is_at_bottom):
            raise UserError(
                f"the {limit.level} limit {limit.text(channel.unit)} ({limit.clause}) is beyond what the range "
                f"[{low:g}, {high:g}] can show; fix `range` or `unit`, or give the channel its own limit"
            )
        clears_at = limit.eased(channel.hysteresis(limit)).value
        if channel.own_hysteresis and not low < clears_at < channel.full_scale:
            raise UserError(
                f"the {limit.level} could never clear within the range; give a smaller `hysteresis`"
            )


def build_derived(
    name: str, settings: DerivedSettings, file: FileSettings, sensed: dict[str, Channel]
) -> Channel:
    """Return the channel for an entry of [derived]. Its formula may use any of the `sensed` channels."""
    if name in sensed or name != slug(name):
        raise UserError("give it a name of its own, in small letters, digits and underscores")
    sources = {
        each.name: Source(each.name if each.guessed else each.quantity, each.unit, each.lel)
        for each in sensed.values()
    }
    found = derivation(settings, sources)
    limits = own_limits(settings.limits or OwnLimits(), "high")
    if settings.formula == "coward":
        if not all(limit.breached_by(EXPLOSIVE) for limit in limits):
            raise UserError(f"an explosive mixture is {EXPLOSIVE}, and would not reach this limit; lower it")
        usual = own_limits(OwnLimits(warning=">= 1", alarm=">= 2"), "high")
        own_levels = {limit.level for limit in limits}
        limits += [limit for limit in usual if limit.level not in own_levels]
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
        own_hysteresis=settings.hysteresis,
        hold_s=file.hold_s_of(settings),
        latch=frozenset(settings.latch),
        calibration_days=math.inf,
        decimals=settings.decimals,
        derivation=found,
        signature=found.text(),
    )


def _require_a_limit(channel: Channel, what: str, preset: str | None) -> None:
    side = QUANTITIES[channel.quantity].danger if channel.quantity in QUANTITIES else None
    if not any(side in (None, limit.side) for limit in channel.limits):
        source = f"the {preset} preset has none for '{channel.quantity}'" if preset else "no preset is chosen"
        raise SharedMistake(
            f"{what} needs a limit on its dangerous side, and {source}; set `quantity`, choose "
            'limits = "us" or "cn", give it limits = { alarm = ">= 50" }, or say limits = "none"',
            "" if preset else "limits",
        )


def _plausible(
    quantity: str, unit: str, lel: float | None, drift: float, limits: Sequence[Limit]
) -> tuple[float, float]:
    """Return the band that a mine's air can have. A limit beyond it shows that this channel is not such air."""
    known = QUANTITIES.get(quantity)
    if not known:
        return -math.inf, math.inf
    band = known.band or (0, 100)
    source = known.unit if known.band else "%vol"
    try:
        is_percent = source == "%" and "%" in spellings(unit, quantity)  # such as %RH
        convert = conversion(source, source if is_percent else unit, target_lel=lel)
    except UserError:
        return -math.inf, math.inf
    low, high = convert(band[0]), convert(band[1])
    values = [limit.value for limit in limits]
    if known.is_gas:  # no `drift` excuses a zero that is out by a whole limit
        low -= min([drift, *map(abs, values)])
    if any(value < low for value in values):
        low = -math.inf
    if any(value >= high for value in values):
        high = math.inf
    return low, high


def _normal(settings: ChannelSettings, quantity: str, unit: str) -> float:
    """Return what the channel reads in fresh air."""
    if known := QUANTITIES.get(quantity):
        with suppress(UserError):
            return conversion(known.unit, unit, target_lel=settings.lel)(known.fresh_air)
    return settings.range[0]


def _decimals(settings: ChannelSettings, quantity: str, unit: str, limits: Sequence[Limit]) -> int:
    """Return how many decimals of a reading a person is shown."""
    if settings.decimals is not None:
        return settings.decimals
    usual_step = math.inf
    if known := QUANTITIES.get(quantity):
        with suppress(UserError):
            usual_step = known.step * conversion(known.unit, unit, target_lel=settings.lel).scale
    return default_decimals(settings.range[1] - settings.range[0], limits, usual_step)


def _drift(settings: ChannelSettings, quantity: str, unit: str) -> float:
    """Return how far below its range a healthy sensor may read."""
    if settings.drift is not None:
        return settings.drift
    drift = DRIFT_SHARE * (settings.range[1] - settings.range[0])
    known = QUANTITIES.get(quantity)
    if known and known.drift:
        with suppress(UserError):
            drift = min(drift, conversion(known.unit, unit, target_lel=settings.lel)(known.drift))
    return drift
