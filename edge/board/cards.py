"""What the page says of each gateway: a card with every channel, or a small tile."""

from typing import NamedTuple

from edge.board.chart import Chart, draw
from edge.board.details import Details
from edge.board.store import Gateway
from edge.board.trend import Window
from edge.digits import reading_text
from edge.monitor.events import LimitRecord
from edge.monitor.plan.limits import Limit, thresholds
from edge.surface.mqtt.fleet import MAX_NAMES, SHARED_NAME, WORST_FIRST, GatewayStatus
from edge.text import comma_list
from firmware_bridge.readings import SWITCH

CARDS_AT_A_GLANCE = 4  # past this, every gateway has a tile too
MOST_CARDS = 24
SIGNS = {">=": "≥", "<=": "≤"}


class Reading(NamedTuple):
    """A channel's value in words."""

    name: str
    state: str
    value: str
    unit: str = ""


class Row(NamedTuple):
    """A channel on a card."""

    reading: Reading
    chart: Chart | None
    limits: list[tuple[str, str]]  # each level, and its label
    extremes: str  # of the chart


class Card(NamedTuple):
    status: GatewayStatus
    reasons: list[str]
    trips: list[Reading]
    rows: list[Row]
    notes: list[str]


class Tile(NamedTuple):
    status: GatewayStatus
    reading: Reading | None  # of its worst channel


def divide(gateways: list[Gateway]) -> tuple[list[Gateway], list[Gateway]]:
    """Return the gateways that get a card, and those that get a tile. In a crowd, only trouble gets a card."""
    tiled = gateways if len(gateways) > CARDS_AT_A_GLANCE else []
    if len(gateways) <= MOST_CARDS:
        return gateways, tiled
    return list(filter(_needs_a_look, gateways))[:MOST_CARDS], tiled


def make_card(gateway: Gateway, windows: dict[str, Window]) -> Card:
    status, live, last = gateway
    details = live or last
    reasons = list(live.reasons if live else status.reasons)
    if len(reasons) > MAX_NAMES:
        reasons[MAX_NAMES:] = ["and more"]
    if not live and status.state != "silent":
        reasons.append("its readings are unreadable")
    if status.state == "silent" and status.last_state == "alarm":
        reasons += [f"before that: {reason}" for reason in last.reasons[:1]]
    if status.shared:
        reasons.append(SHARED_NAME)
    rows = [_row(name, details, windows.get(name), is_live=bool(live)) for name in details.channels]
    return Card(status, reasons, [_trip(name, live) for name in details.trips], rows, _notes(live))


def make_tile(gateway: Gateway) -> Tile:
    status, live, _ = gateway
    if not live or not live.channels:
        return Tile(status, None)
    worst = min(live.channels, key=lambda name: WORST_FIRST.index(live.channels[name].state))
    return Tile(status, _reading(worst, live))


def _needs_a_look(gateway: Gateway) -> bool:
    return gateway.status.state != "ok" or not gateway.live or bool(gateway.live.cut_trips())


def _row(name: str, details: Details, window: Window | None, *, is_live: bool) -> Row:
    reading = _reading(name, details) if is_live else Reading(name, "silent", "not known")
    if details.channels[name].unit == SWITCH:
        return Row(reading, draw(window, [], (0, 1)) if window else None, [], "")
    limits = details.limits.get(name, [])
    chart = draw(window, limits, _zero(limits)) if window else None
    extremes = chart.extremes if chart else None
    return Row(
        reading, chart, _labels(limits), " to ".join(_number(name, details, each) for each in extremes or ())
    )


def _labels(records: list[LimitRecord]) -> list[tuple[str, str]]:
    """Return each limit's level, and a label that says what it does."""
    limits = [Limit(each.level, each.operator, each.value, "") for each in records]
    does_both = [side.alarm for side in thresholds(limits) if side.alarm == side.cutoff]
    labels = []
    for limit in limits:
        action = "alarm and cut" if limit in does_both else limit.level.replace("cutoff", "cut")
        labels.append(
            (str(limit.level), f"{action} {SIGNS.get(limit.operator, limit.operator)} {limit.value:g}")
        )
    return labels


def _zero(limits: list[LimitRecord]) -> tuple[float, ...]:
    """Return zero for the scale, so that noise looks small, unless that would hide a low limit such as oxygen's."""
    return () if any(limit.operator.startswith("<") for limit in limits) else (0,)


def _reading(name: str, details: Details) -> Reading:
    channel = details.channels[name]
    value = channel.good_value
    if value is None:
        why = "missing" if channel.quality == "good" else channel.quality.replace("_", " ")
        return Reading(name, channel.state, why)
    if channel.unit == SWITCH:
        return Reading(name, channel.state, "on" if value else "off")
    return Reading(name, channel.state, _number(name, details, value), channel.unit)


def _number(name: str, details: Details, value: float) -> str:
    return reading_text(value, details.channels[name].decimals, details.limits.get(name))


def _trip(name: str, live: Details | None) -> Reading:
    """Say how a trip's relay was read back, which may not be how it was told."""
    energised = live.relays.get(name) if live else None
    if live is None or energised is None:
        return Reading(name, "silent", "not known")
    if not energised:
        return Reading(name, "cut", "RELEASED, to cut power")
    if live.outputs.get(name) is False:
        return Reading(name, "alarm", "told to cut, but STILL ENERGISED")
    return Reading(name, "ok", "energised")


def _notes(live: Details | None) -> list[str]:
    if live is None:
        return []
    due = {"Calibration": live.calibration_due, "Bump test": live.bump_due}
    notes = [f"Class {live.label}."] if live.label else []
    return notes + [f"{what} due: {comma_list(names, MAX_NAMES)}." for what, names in due.items() if names]
