"""Listing the gateways on a broker, from their state messages. No message is trusted, least of all its time."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from edge.facts import Facts
from edge.limited import KB
from edge.monitor.verdict import State
from edge.surface.mqtt.messages import OFFLINE, SIMULATED_ROOT, STATE_EVERY_S
from edge.text import comma_list
from edge.update_report import MAX_REASON_LENGTH

SILENT_AFTER_S = STATE_EVERY_S + 2
MAX_PAYLOAD_BYTES = 256 * KB
MAX_GATEWAYS = 10_000
MAX_RUNS = 4
MAX_TEXT_LENGTH = 160
MAX_ID_LENGTH = 16
MAX_NAMES = 8
WORST_FIRST = ("alarm", "silent", "fault", "warning", "ok")


class StateMessage(msgspec.Struct):
    """The keys of a state message that the list needs."""

    state: State | Literal["offline"]
    run: str = ""
    reasons: list[str] = []
    calibration_due: list[str] = []
    last_state: State | None = None
    simulated: bool = False


class GatewayStatus(NamedTuple):
    """One line of the list."""

    name: str
    state: str
    detail: str
    simulated: bool
    rank: int  # the lowest is the worst


@dataclass
class Gateway:
    """What has been heard under one name."""

    message: StateMessage | None = None  # None when its last message was unreadable
    facts: list[str] = field(default_factory=list)  # the last that were heard, in words
    last_state: State | None = None
    live_at: float | None = None  # a retained message proves nothing about now
    runs: dict[str, StateMessage] = field(default_factory=dict)  # the last live message of each


class Fleet:
    """Collects state messages, and lists the gateways that sent them."""

    def __init__(self) -> None:
        self.overflowed = False
        self._gateways: dict[tuple[str, bool], Gateway] = {}  # by name, and whether it is simulated

    def hear(self, topic: str, payload: bytes, retained: bool, now: float) -> None:
        """Record one message from a state topic."""
        parts = topic.split("/")
        if len(parts) != 3 or not payload:  # an empty one only clears a retained state
            return
        key = parts[1][:MAX_TEXT_LENGTH], parts[0] == SIMULATED_ROOT
        if key not in self._gateways and len(self._gateways) >= MAX_GATEWAYS:
            self.overflowed = True
            return
        gateway = self._gateways.setdefault(key, Gateway())
        gateway.message = message = decode_state(payload)
        gateway.live_at = None if retained else now
        if message is None:
            return
        gateway.facts = _fact_texts(decode_facts(payload)) or gateway.facts  # a last will has none
        if message.state == "offline":
            gateway.last_state = message.last_state or gateway.last_state
        else:
            gateway.last_state = message.state
            if not retained and (message.run in gateway.runs or len(gateway.runs) < MAX_RUNS):
                gateway.runs[message.run] = message

    def is_settled(self) -> bool:
        """Say whether every gateway has either spoken or been declared offline."""
        return bool(self._gateways) and all(
            each.live_at is not None or (each.message and each.message.state == OFFLINE)
            for each in self._gateways.values()
        )

    def statuses(self, now: float) -> list[GatewayStatus]:
        """Return the status of every gateway, worst first."""
        found = (_status(*key, gateway, now) for key, gateway in self._gateways.items())
        return sorted(found, key=lambda each: (each.rank, each.state, each.simulated, each.name))


def decode_facts(payload: bytes) -> Facts:
    """Return what a state message says that its gateway runs. It is read apart, so a mistake here hides no alarm."""
    try:
        return msgspec.json.decode(payload[:MAX_PAYLOAD_BYTES], type=Facts)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return Facts()


def _fact_texts(facts: Facts) -> list[str]:
    if not facts.config:
        return []
    names = {"model": facts.model or "none", "candidate": facts.candidate, "config": facts.config}
    texts = [", ".join(f"{kind} {name[:MAX_ID_LENGTH]}" for kind, name in names.items() if name)]
    if facts.update and facts.update.refusal:
        texts.append(facts.update.sentence()[:MAX_REASON_LENGTH])
    if share := facts.health.unseen_share:
        texts.append(f"unseen air {share:.0%}"[:MAX_TEXT_LENGTH])
    trends = sorted(facts.health.gains.items(), key=lambda pair: -abs(pair[1].change))
    if gains := [f"{name} {trend.change:+.0%}"[:MAX_TEXT_LENGTH] for name, trend in trends if trend.change]:
        texts.append(f"gain {comma_list(gains, MAX_NAMES)}")
    return texts


def decode_state(payload: bytes) -> StateMessage | None:
    """Return a state message with its texts cut short, or None if it is unreadable."""
    try:
        message = msgspec.json.decode(payload[:MAX_PAYLOAD_BYTES], type=StateMessage)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    message.run = message.run[:MAX_TEXT_LENGTH]
    message.reasons = [text[:MAX_TEXT_LENGTH] for text in message.reasons[:1]]
    message.calibration_due = [name[:MAX_TEXT_LENGTH] for name in message.calibration_due[: MAX_NAMES + 1]]
    return message


def _status(name: str, simulated: bool, gateway: Gateway, now: float) -> GatewayStatus:
    message = gateway.message
    simulated = simulated or bool(message and message.simulated)
    if message is None:
        details = ["its state is unreadable"]
    elif message.state == OFFLINE:
        details = [": ".join(["offline", *message.reasons])]
    elif gateway.live_at is None or now - gateway.live_at > SILENT_AFTER_S:
        details = ["not heard from"]
    else:
        # One gateway's ok must not hide the alarm of another that was given the same name.
        worst = min([message, *gateway.runs.values()], key=lambda each: WORST_FIRST.index(each.state))
        details = list(worst.reasons)
        if len(gateway.runs) > 1:
            details.append("it restarted, or two share this name")
        if message.calibration_due:
            details.append(f"calibration is due: {comma_list(message.calibration_due, MAX_NAMES)}")
        details += gateway.facts
        return GatewayStatus(name, worst.state, "; ".join(details), simulated, WORST_FIRST.index(worst.state))
    # A last will is written at connection, so it cannot say what came after.
    details.append(f"last said {gateway.last_state}" if gateway.last_state else "it may have been in alarm")
    details += gateway.facts
    rank = WORST_FIRST.index("alarm" if gateway.last_state in ("alarm", None) else "silent")
    return GatewayStatus(name, "silent", "; ".join(details), simulated, rank)
