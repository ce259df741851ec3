"""The one line at the top of the page, which says how the whole mine is."""

from typing import NamedTuple

from edge.board.store import Gateway, Snapshot
from edge.surface.mqtt.fleet import tally
from edge.text import comma_list

MOST_NAMES = 4
OVERFLOW = (
    "There are more gateways than the board can hold, and some are not shown. "
    "Clear the retained states of old ones, and restart the board."
)


class Banner(NamedTuple):
    state: str  # one of WORST_FIRST
    headline: str
    lines: list[str]
    simulated: bool  # it speaks of simulated gateways, as there are no others
    signals: list[str]  # one for each thing that should sound. Once silenced, only a new one sounds


def sum_up(snapshot: Snapshot) -> Banner:
    """Judge the mine by its real gateways. Simulated ones count only on a board that has no real one."""
    real = [each for each in snapshot.gateways if not each.status.simulated]
    judged = real or snapshot.gateways
    state, headline = _headline(snapshot, judged)
    lines = []
    signals = [signal for each in judged for signal in _signals(each)]
    if snapshot.broker_trouble:
        lines.append(f"The broker is lost, so nothing here is live: {snapshot.broker_trouble}.")
        signals.append("trouble/broker")
    elif not judged:
        lines.append("Check the broker's access list, and the [mqtt] table of each gateway.")
    if snapshot.overflowed:
        lines.append(OVERFLOW)
        signals.append("trouble/overflow")
    counts = [f"Gateways: {tally(each.status for each in judged)}."] if judged else []
    if cut := _with_cuts(judged):
        counts.append(f"Trip released at {_names(cut)}.")
    if real and (others := snapshot.gateways[len(real) :]):
        counts.append(f"Simulated, and not counted: {tally(each.status for each in others)}.")
    return Banner(state, headline, [*lines, " ".join(counts)], bool(judged and not real), signals)


def _headline(snapshot: Snapshot, judged: list[Gateway]) -> tuple[str, str]:
    if alarms := [each for each in judged if each.status.last_state == "alarm"]:
        return "alarm", f"ALARM: {_names(alarms)}"
    if snapshot.broker_trouble:
        return "silent", "BROKER LOST"
    if not judged:
        return "silent", "NO GATEWAY HEARD"
    worst = judged[0].status.state
    if worst != "ok":
        return worst, f"{worst.upper()}: {_names([each for each in judged if each.status.state == worst])}"
    if snapshot.overflowed:
        return "fault", "TOO MANY GATEWAYS"
    if cut := _with_cuts(judged):
        return "warning", f"TRIP RELEASED: {_names(cut)}"
    return "ok", "ALL OK"


def _with_cuts(gateways: list[Gateway]) -> list[Gateway]:
    return [each for each in gateways if each.live and each.live.cut_trips()]


def _signals(gateway: Gateway) -> list[str]:
    status = gateway.status
    signals = [] if status.state in ("ok", "alarm") else [f"trouble/{status.name}/{status.state}"]
    if status.last_state == "alarm":
        details = gateway.live or gateway.last
        in_alarm = [name for name, channel in details.channels.items() if channel.alarm]
        signals += [f"alarm/{status.name}/{name}" for name in ("", *in_alarm, *details.cut_trips())]
    return signals


def _names(gateways: list[Gateway]) -> str:
    return comma_list([each.status.name for each in gateways], MOST_NAMES)
