"""Who is on the broker, from their state messages. Nothing in a message is trusted, least of all its time."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from edge.monitor.verdict import State
from edge.surface.mqtt.messages import OFFLINE, SIMULATED_ROOT, STATE_EVERY_S
from edge.text import listed

SILENT_AFTER_S = STATE_EVERY_S + 2
LARGEST_PAYLOAD = 1 << 18
MOST_GATEWAYS, MOST_RUNS, LONGEST_TEXT = 10_000, 4, 160
MOST_NAMES = 8
WORST_FIRST = ("alarm", "silent", "fault", "warning", "ok")


class StateMessage(msgspec.Struct):
    state: State | Literal["offline"]
    run: str = ""
    reasons: list[str] = []
    calibration_due: list[str] = []
    last_state: State | None = None
    simulated: bool = False


class GatewayStatus(NamedTuple):
    name: str
    state: str
    detail: str
    simulated: bool
    rank: int


@dataclass
class Gateway:
    message: StateMessage | None = None  # None when its last message was unreadable
    last_state: State | None = None
    live_at: float | None = None  # a retained message proves nothing about now
    runs: dict[str, StateMessage] = field(default_factory=dict)  # the last live word of each


class Fleet:
    def __init__(self) -> None:
        self.overflowed = False
        self._gateways: dict[tuple[str, bool], Gateway] = {}

    def hear(self, topic: str, payload: bytes, retained: bool, now: float) -> None:
        parts = topic.split("/")
        if len(parts) != 3 or not payload:  # an empty one only clears a retained state
            return
        key = parts[1][:LONGEST_TEXT], parts[0] == SIMULATED_ROOT
        if key not in self._gateways and len(self._gateways) >= MOST_GATEWAYS:
            self.overflowed = True
            return
        gateway = self._gateways.setdefault(key, Gateway())
        gateway.message = message = _decode(payload)
        gateway.live_at = None if retained else now
        if message and message.state == "offline":
            gateway.last_state = message.last_state or gateway.last_state
        elif message and message.state != "offline":
            gateway.last_state = message.state
            if not retained and (message.run in gateway.runs or len(gateway.runs) < MOST_RUNS):
                gateway.runs[message.run] = message

    def is_settled(self) -> bool:
        """Whether every gateway has either spoken or been declared offline."""
        return bool(self._gateways) and all(
            each.live_at is not None or (each.message and each.message.state == OFFLINE)
            for each in self._gateways.values()
        )

    def statuses(self, now: float) -> list[GatewayStatus]:
        found = (_status(*key, gateway, now) for key, gateway in self._gateways.items())
        return sorted(found, key=lambda each: (each.rank, each.state, each.simulated, each.name))


def _decode(payload: bytes) -> StateMessage | None:
    try:
        message = msgspec.json.decode(payload[:LARGEST_PAYLOAD], type=StateMessage)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    message.run, message.reasons = (
        message.run[:LONGEST_TEXT],
        [text[:LONGEST_TEXT] for text in message.reasons[:1]],
    )
    message.calibration_due = [name[:LONGEST_TEXT] for name in message.calibration_due[: MOST_NAMES + 1]]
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
        details = worst.reasons + ["it restarted, or two share this name"] * (len(gateway.runs) > 1)
        if message.calibration_due:
            details.append(f"calibration is due: {listed(message.calibration_due, MOST_NAMES)}")
        return GatewayStatus(name, worst.state, "; ".join(details), simulated, WORST_FIRST.index(worst.state))
    # A last will is written at connection, so it cannot say what came after.
    details.append(f"last said {gateway.last_state}" if gateway.last_state else "it may have been in alarm")
    rank = WORST_FIRST.index("alarm" if gateway.last_state in ("alarm", None) else "silent")
    return GatewayStatus(name, "silent", "; ".join(details), simulated, rank)
