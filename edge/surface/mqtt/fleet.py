"""Listing the gateways on a broker, from their state messages. No message is trusted, least of all its time."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec

from edge.facts import Facts
from edge.limited import KB
from edge.monitor.verdict import SEVERITY, State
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
SHARED_NAME = "it restarted, or two share this name"


class StateMessage(msgspec.Struct):
    """The keys of a state message that the list needs."""

    state: State | Literal["offline"]
    run: str = ""
    reasons: list[str] = []
    calibration_due: list[str] = []
    last_state: State | None = None
    simulated: bool = False
    alarm: bool = False


class Source(NamedTuple):
    """Where a gateway publishes. A real and a simulated one may have the same name."""

    name: str
    simulated_root: bool


class GatewayStatus(NamedTuple):
    """One line of the list."""

    source: Source
    state: str  # one of WORST_FIRST
    last_state: State | None  # None if it has never said
    simulated: bool
    run: str = ""  # whose state this is
    reasons: tuple[str, ...] = ()  # the first of its own, or why it is silent
    shared: bool = False  # more than one run has just spoken under its name
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def detail(self) -> str:
        return "; ".join([*self.reasons, *([SHARED_NAME] if self.shared else []), *self.notes])

    @property
    def rank(self) -> int:
        """Return its place in WORST_FIRST. A silent one that may be in alarm goes with the alarms."""
        return WORST_FIRST.index("alarm" if self.last_state in ("alarm", None) else self.state)


class Run(NamedTuple):
    """The last live message of one run of a gateway's link."""

    message: StateMessage
    state: State
    heard_at: float


@dataclass
class Gateway:
    """What has been heard under one name."""

    message: StateMessage | None = None  # None when its last message was unreadable
    facts: list[str] = field(default_factory=list)  # the last that were heard, in words
    last_state: State | None = None
    live_at: float | None = None  # a retained message proves nothing about now
    runs: list[Run] = field(default_factory=list)  # worst first, and then newest first

    def recent_runs(self, now: float) -> list[Run]:
        return [run for run in self.runs if now - run.heard_at <= SILENT_AFTER_S]

    def note_run(self, run: Run) -> None:
        """Keep a live message. One gateway's ok must not hide the alarm of another that was given the same name."""
        others = [each for each in self.recent_runs(run.heard_at) if each.message.run != run.message.run]
        self.runs = sorted([run, *others[: MAX_RUNS - 1]], key=lambda each: -SEVERITY[each.state])
        self.last_state = self.runs[0].state

    def note_past_state(self, state: State | None) -> None:
        """Keep the worse of this state and the known one, as a broker that restarts can bring back an old ok."""
        if state and (self.last_state is None or SEVERITY[state] > SEVERITY[self.last_state]):
            self.last_state = state


class Fleet:
    """Collects state messages, and lists the gateways that sent them."""

    def __init__(self, most_gateways: int = MAX_GATEWAYS) -> None:
        """Make an empty list.

        Real and simulated gateways each have `most_gateways` places, so that no simulation keeps out a real one.
        """
        self.overflowed = False
        self._most_gateways = most_gateways
        self._gateways: dict[Source, Gateway] = {}
        self._counts: Counter[bool] = Counter()  # by root

    def __contains__(self, source: Source) -> bool:
        return source in self._gateways

    def hear(self, topic: str, payload: bytes, retained: bool, now: float) -> None:
        """Record one message from a state topic."""
        source = source_of(topic)
        if source is None:
            return
        if not payload:  # it clears a retained state
            self._forget_if_silent(source, now)
        elif gateway := self._place_for(source):
            gateway.message = message = decode_state(payload)
            gateway.live_at = None if retained else now
            if message is None:
                return
            gateway.facts = _fact_texts(decode_facts(payload)) or gateway.facts  # a last will has none
            if message.state == "offline":
                gateway.note_past_state(message.last_state)
            elif retained:
                gateway.note_past_state(message.state)
            else:
                gateway.note_run(Run(message, message.state, now))

    def lose_contact(self) -> None:
        """Take every gateway to be silent until it speaks again."""
        for gateway in self._gateways.values():
            gateway.live_at = None

    def runs_of(self, source: Source) -> list[str]:
        """Return the runs that are remembered under a name."""
        return [run.message.run for run in self._gateways[source].runs]

    def is_settled(self) -> bool:
        """Say whether every gateway has either spoken or been declared offline."""
        return bool(self._gateways) and all(
            each.live_at is not None or (each.message and each.message.state == OFFLINE)
            for each in self._gateways.values()
        )

    def statuses(self, now: float) -> list[GatewayStatus]:
        """Return the status of every gateway, worst first."""
        found = (_status(source, gateway, now) for source, gateway in self._gateways.items())
        return sorted(found, key=lambda each: (each.rank, each.state, each.simulated, each.name))

    def _place_for(self, source: Source) -> Gateway | None:
        if source not in self._gateways:
            if self._counts[source.simulated_root] >= self._most_gateways:
                self.overflowed = True
                return None
            self._counts[source.simulated_root] += 1
            self._gateways[source] = Gateway()
        return self._gateways[source]

    def _forget_if_silent(self, source: Source, now: float) -> None:
        if source in self._gateways and _why_silent(self._gateways[source], now):
            del self._gateways[source]
            self._counts[source.simulated_root] -= 1


def source_of(topic: str) -> Source | None:
    """Return the gateway that a topic belongs to, or None if it is not a gateway's."""
    parts = topic.split("/")
    return Source(parts[1][:MAX_TEXT_LENGTH], parts[0] == SIMULATED_ROOT) if len(parts) == 3 else None


def tally(statuses: Iterable[GatewayStatus]) -> str:
    """Count the gateways in each state, as in '1 alarm, 2 ok'."""
    counts = Counter(status.state for status in statuses)
    return ", ".join(f"{counts[state]} {state}" for state in WORST_FIRST if counts[state])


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
    if message.alarm and message.state != OFFLINE:  # of two keys that disagree, the worse counts
        message.state = "alarm"
    message.run = message.run[:MAX_TEXT_LENGTH]
    message.reasons = [text[:MAX_TEXT_LENGTH] for text in message.reasons[:1]]
    message.calibration_due = [name[:MAX_TEXT_LENGTH] for name in message.calibration_due[: MAX_NAMES + 1]]
    return message


def _why_silent(gateway: Gateway, now: float) -> str:
    """Say why a gateway is silent, or return an empty text if it is not."""
    if gateway.message is None:
        return "its state is unreadable"
    if gateway.message.state == OFFLINE:
        return ": ".join(["offline", *gateway.message.reasons])
    if gateway.live_at is None or now - gateway.live_at > SILENT_AFTER_S:
        return "not heard from"
    return ""


def _status(source: Source, gateway: Gateway, now: float) -> GatewayStatus:
    simulated = source.simulated_root or bool(gateway.message and gateway.message.simulated)
    notes = tuple(gateway.facts)
    if why := _why_silent(gateway, now):
        # A last will is written at connection, so it cannot say what came after.
        last = f"last said {gateway.last_state}" if gateway.last_state else "it may have been in alarm"
        return GatewayStatus(
            source, "silent", gateway.last_state, simulated, reasons=(why, last), notes=notes
        )
    worst, *others = gateway.recent_runs(now)
    message = worst.message
    if message.calibration_due:
        notes = (f"calibration is due: {comma_list(message.calibration_due, MAX_NAMES)}", *notes)
    simulated = source.simulated_root or message.simulated
    return GatewayStatus(
        source, worst.state, worst.state, simulated, message.run, tuple(message.reasons), bool(others), notes
    )
