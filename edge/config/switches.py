"""From a channel's settings to a switch: the contact of a fan, a door or a contactor."""

import math
from contextlib import suppress

from msgspec import structs

from edge.config.limits import own_limits
from edge.config.schema import ChannelSettings, FileSettings, OwnLimits
from edge.config.signature import signature
from edge.errors import UserError
from edge.monitor.plan.channel import Channel
from edge.monitor.plan.limits import LEVELS, Limit, strictest
from edge.quantities import known_quantity
from firmware_bridge.device import Device
from firmware_bridge.readings import SWITCH

STATES = {"off": "<= 0", "on": ">= 1"}


def is_switch(settings: ChannelSettings) -> bool:
    """Return whether its unit says that it is a switch."""
    return settings.unit.strip().lower() == SWITCH


def build_switch(name: str, settings: ChannelSettings, file: FileSettings, device: Device) -> Channel:
    """Return the channel for an entry of [channels] whose unit is "switch"."""
    field = (settings.field or name).lower()
    if mistake := device.channel_mistake(field, SWITCH, 0, 1):
        raise UserError(f"device '{settings.device}' {mistake}")
    if known_quantity(settings.quantity or name) and settings.limits in (None, "us", "cn"):
        raise UserError(
            'no preset has limits for a switch; fix `unit`, or give it limits = { alarm = "off" } or limits = "none"'
        )
    limits = _limits(name, settings, file)
    return Channel(
        name=name,
        device=settings.device,
        location=f"{device.driver} {device.location()}",
        field=field,
        quantity=SWITCH,
        guessed=True,
        unit=SWITCH,
        lel=None,
        low=0,
        high=1,
        drift=0,
        hazardous=False,
        stale_s=device.stale_s,
        warmup_s=device.warmup_s,
        limits=limits,
        normal=float(not any(limit.breached_by(1) for limit in limits)),
        own_hysteresis=0,
        hold_s=file.hold_s_of(settings),
        latch=frozenset(settings.latch),
        calibration_days=math.inf,
        frozen_s=math.inf,
        is_local=not device.is_gateway,
        signature=signature(device, file.devices.get(settings.device, {}), field, SWITCH),
    )


def _limits(name: str, settings: ChannelSettings, file: FileSettings) -> tuple[Limit, ...]:
    """Return a switch's own limits. With none, one that a trip names alarms when it is off, or it would cut nothing."""
    given = settings.limits
    if not isinstance(given, OwnLimits):
        trips = [output for output in file.outputs.values() if output.role == "trip"]
        is_named = any(name in (trip.channels or ()) for trip in trips)
        is_feedback = any(name == trip.feedback for trip in trips)
        given = OwnLimits(alarm="off") if is_named and not is_feedback and given != "none" else OwnLimits()
    texts = {level: text for level in LEVELS if isinstance(text := getattr(given, level), str)}
    given = structs.replace(given, **{level: STATES.get(text, text) for level, text in texts.items()})
    with suppress(UserError):
        limits = own_limits(given, None)
        if any(
            all(each.breached_by(bad) and not each.breached_by(1 - bad) for each in limits) for bad in (0, 1)
        ):
            return tuple(
                each._replace(lets_power_return=each.level == "warning") for each in strictest(limits)
            )
    raise UserError('a switch is 0 or 1; name its one bad state, as in limits = { alarm = "off" } or "on"')
