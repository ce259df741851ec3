"""Each channel's levels as a table: what `edge-daemon check` and the console's `limits` print."""

import math
from collections.abc import Iterable, Iterator

from edge.monitor.plan.channel import Channel
from edge.monitor.plan.limits import Thresholds, thresholds
from edge.text import Table, amount

OPPOSITE = {">=": "<", ">": "<=", "<=": ">", "<": ">="}
LEGEND = "An alarm sounds, a cutoff cuts the power, and restore is where it may return."


def limit_lines(channels: Iterable[Channel]) -> list[str | Table]:
    """Return the table of the channels' levels, and then their waivers."""
    rows = [["channel", "level", "when", "source"]]
    waivers = []
    for channel in channels:
        rows += [[channel.name, *row] for row in _rows(channel)]
        if channel.waiver:
            waivers.append(f"{channel.name} has a waiver: {channel.waiver}")
    return [rows, LEGEND, *waivers]


def _rows(channel: Channel) -> Iterator[list[str]]:
    unit = channel.unit
    if channel.is_switch:
        yield from _switch_rows(channel)
        return
    for each in thresholds(channel.limits):
        yield from _side_rows(channel, each)
    for other in channel.neighbours:
        yield ["alarm", f"it and {other} both warn", "neighbours"]
    if channel.derivation:
        yield ["is", channel.derivation.text(), "derived"]
        return
    if not channel.limits:
        yield ["-", "no limit", ""]
    least, most = channel.plausible
    if channel.hazardous:
        yield ["alarm", f">= {amount(channel.full_scale, unit)}", "over-range; latches"]
    elif most >= channel.full_scale:
        yield ["fault", f">= {amount(channel.full_scale, unit)}", "over-range"]
    if most < channel.full_scale:
        yield ["fault", f"> {amount(most, unit)}", "implausible"]
    bottom = channel.low - channel.drift
    is_range = least < bottom or math.isclose(least, bottom)
    yield ["fault", f"< {amount(max(least, bottom), unit)}", "under-range" if is_range else "implausible"]


def _switch_rows(channel: Channel) -> Iterator[list[str]]:
    for limit in channel.limits:
        cuts = "; cuts off" if channel.cuts_power(limit) else ""
        yield [limit.level, "on" if limit.breached_by(1) else "off", limit.clause + cuts]
    if not channel.limits:
        yield ["-", "no limit", ""]


def _side_rows(channel: Channel, side: Thresholds) -> Iterator[list[str]]:
    unit = channel.unit
    for limit in (limit for limit in channel.limits if limit.side == side.side):
        latches = "; latches" if limit.raises in channel.latch else ""
        yield [limit.level, limit.text(unit), limit.clause + latches]
    if side.cutoff and side.cutoff.level == "alarm":
        yield ["cutoff", side.cutoff.text(unit), "with the alarm"]
    if restore := side.restore:
        hysteresis = channel.hysteresis(restore)
        eased = restore.eased(hysteresis).value
        after = f"{eased:.6g} once it has been passed" if hysteresis else ""
        yield ["restore", f"{OPPOSITE[restore.operator]} {amount(restore.value, unit)}", after]
