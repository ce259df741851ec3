"""What to publish next on one connection: the state, then readings, then events."""

import math
import time
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from edge.monitor.verdict import Verdict
from edge.surface.mqtt.messages import STATE_EVERY_S, Messages, topic
from edge.surface.mqtt.outbox import Outbox, OutboxEvent

if TYPE_CHECKING:  # it needs paho, which may be missing
    from edge.surface.mqtt.connection import Connection, Request

HUNG_AFTER_S = 3.0  # the monitor decides at least once a second
READINGS_EVERY_S = 0.9  # a little under a second, so that jitter skips none of a 1 Hz sensor's
EVENTS_IN_FLIGHT = 8  # the most that a new alarm can wait behind
REFUSED_WAIT_S = 30.0

# For MQTT 3.1.1 only.
ECHO_RETRY_S = 30.0  # before a refused subscription or a probe is tried again
LONGEST_PROBE_GAP_S = 300.0  # a broker that only withholds echoes passes on each probe as a duplicate
UNANSWERED_RETRY_S = 3600.0  # some brokers refuse a subscription by hanging up, which sets off the will
HANG_UPS_TO_REFUSE = 3  # fewer may be the network


class Offered(NamedTuple):
    """The latest verdict, and when the link was given it."""

    verdict: Verdict | None
    at: float


class Refusals:
    """The topics that the broker refuses. Some brokers hang up as they refuse, so this outlives a connection."""

    def __init__(self) -> None:
        self.trouble = ""
        self._refused: dict[str, tuple[str, float]] = {}  # by topic: why, and when

    def note(self, topic: str, why: str) -> None:
        """Record why a topic was refused. With no reason, it was accepted."""
        if why:
            self._refused[topic] = why, time.monotonic()
        else:
            self._refused.pop(topic, None)
        listed = ", ".join(f"{name} ({reason})" for name, (reason, _) in self._refused.items())
        self.trouble = f"the broker refuses {listed}; check its access list" if listed else ""

    def allow(self, topic: str) -> bool:
        """Say whether the topic may be tried now."""
        if topic not in self._refused:
            return True
        _, refused_at = self._refused[topic]
        return time.monotonic() - refused_at >= REFUSED_WAIT_S


@dataclass
class EchoRetries:
    """When an MQTT 3.1.1 broker was last tried. It outlives a connection, so that reconnecting hurries nothing."""

    probed_at: float = -math.inf
    subscribe_at: float = -math.inf
    subscription_unanswered: bool = False
    hang_ups: int = 0  # connections in a row that ended on an event


class Sender:
    """Publishes on one connection. One state and one reading are in flight at most, so none grows old in a queue."""

    def __init__(
        self,
        connection: "Connection",
        messages: Messages,
        outbox: Outbox,
        refusals: Refusals,
        retries: EchoRetries,
    ) -> None:
        self._connection = connection
        self._messages = messages
        self._outbox = outbox
        self._refusals = refusals
        events_topic = topic(messages.site, "events")
        if connection.mqtt5:
            self._events = EventSender(connection, events_topic, outbox, refusals)
        else:
            self._events = EchoEventSender(connection, events_topic, outbox, refusals, retries)
        # These two go by the last part of the topic.
        self._in_flight: dict[str, Request] = {}
        self._ever_answered: set[str] = set()
        self._last_state: object = None  # the summary of the verdict that was last sent, or "hung"
        self._last_readings: Verdict | None = None
        self._state_at = self._readings_at = -math.inf

    def send(self, offered: Offered) -> None:
        """Take the broker's answers, and publish whatever is due."""
        self._take_answers()
        age_s = time.monotonic() - offered.at
        if age_s > HUNG_AFTER_S:
            self._send_hung(offered.verdict)
        elif offered.verdict:
            self._send_state(offered.verdict, age_s)
            self._send_readings(offered.verdict, age_s)
        if self._last_state and self._may_send("events"):
            self._events.send()

    def send_stopped(self, last: Verdict | None) -> "Request":
        """Publish that the gateway is offline because it was stopped."""
        return self._publish("state", self._messages.offline("the daemon or its link was stopped", last))

    def end(self) -> None:
        """Take the answers that came just before the connection ended."""
        self._take_answers()
        self._events.end()

    def _send_hung(self, last: Verdict | None) -> None:
        if self._last_state != "hung" and "state" not in self._in_flight:
            self._publish("state", self._messages.offline("the monitor has stopped deciding", last))
            self._last_state = "hung"

    def _send_state(self, verdict: Verdict, age_s: float) -> None:
        now = time.monotonic()
        summary = _summary(verdict)
        due = summary != self._last_state or now - self._state_at >= STATE_EVERY_S
        if due and "state" not in self._in_flight:
            outbox = self._outbox
            self._publish("state", self._messages.state(verdict, age_s, outbox.backlog(), outbox.lost))
            self._last_state = summary
            self._state_at = now

    def _send_readings(self, verdict: Verdict, age_s: float) -> None:
        now = time.monotonic()
        due = verdict is not self._last_readings and now - self._readings_at >= READINGS_EVERY_S
        if due and "readings" not in self._in_flight and self._may_send("readings"):
            self._publish("readings", self._messages.readings(verdict, age_s))
            self._last_readings = verdict
            self._readings_at = now

    def _may_send(self, leaf: str) -> bool:
        # Each topic's first message goes alone: a write after the broker hangs up would lose its reason.
        if not self._ever_answered.issuperset(self._in_flight):
            return False
        return self._refusals.allow(topic(self._messages.site, leaf))

    def _publish(self, leaf: str, payload: bytes) -> "Request":
        request = self._connection.publish(topic(self._messages.site, leaf), payload, retain=leaf == "state")
        self._in_flight[leaf] = request
        return request

    def _take_answers(self) -> None:
        for leaf, request in list(self._in_flight.items()):
            if request.answered:
                del self._in_flight[leaf]
                self._ever_answered.add(leaf)
                self._refusals.note(topic(self._messages.site, leaf), request.refusal)
        self._events.take_answers()


def _summary(verdict: Verdict) -> object:
    """Return what counts as a change of state. Reasons do not, since they quote values."""
    channels = [
        (c.quality, c.warning, c.fault, c.alarm, bool(c.inhibited_s)) for c in verdict.channels.values()
    ]
    return (
        verdict.state,
        verdict.levels,
        verdict.sounding,
        verdict.label,
        verdict.outputs,
        verdict.relays,
        channels,
    )


@dataclass
class SentEvent:
    event: OutboxEvent
    request: "Request"
    echoed: bool = False


class EventSender:
    """Publishes the outbox's events on MQTT 5, where the broker's answer proves delivery."""

    def __init__(self, connection: "Connection", topic: str, outbox: Outbox, refusals: Refusals) -> None:
        self._connection = connection
        self._topic = topic
        self._outbox = outbox
        self._refusals = refusals
        self._in_flight: deque[SentEvent] = deque()  # the first of the outbox's waiting events
        self._window = 1  # the first goes alone, as on every topic

    def send(self) -> None:
        """Publish as many events as may be in flight, starting again at any that were never confirmed."""
        if self._outbox.rewinding:
            return
        if not self._outbox.has_unconfirmed():
            self._fill_window()
        elif not self._in_flight:
            self._outbox.rewind(delivered=None)

    def take_answers(self) -> None:
        """Tell the outbox which events were delivered."""
        in_flight = self._in_flight
        while in_flight and in_flight[0].request.answered and not in_flight[0].request.refusal:
            in_flight.popleft()
            self._note_answer("")
            self._outbox.take_first(confirmed=True)
        if in_flight and all(sent.request.answered for sent in in_flight):  # so the first was refused
            self._note_answer(in_flight[0].request.refusal)
            in_flight.clear()

    def end(self) -> None:
        """Note that the connection has ended."""

    def _fill_window(self) -> None:
        waiting = self._outbox.waiting
        while len(self._in_flight) < min(self._window, len(waiting)):
            self._in_flight.append(self._publish(waiting[len(self._in_flight)]))

    def _publish(self, event: OutboxEvent) -> SentEvent:
        return SentEvent(event, self._connection.publish(self._topic, event.payload))

    def _note_answer(self, refusal: str) -> None:
        self._window = EVENTS_IN_FLIGHT
        self._refusals.note(self._topic, refusal)


class EchoEventSender(EventSender):
    """Publishes the events on MQTT 3.1.1, where the broker acknowledges even those that it refuses.

    It subscribes to its own events, and only an echo proves delivery. A missing echo may mean either that the gateway
    may not write or that it may not read. So each event still goes once, and the oldest unconfirmed one is repeated
    now and then as a probe. When a probe is echoed, all the events after it go again.
    """

    def __init__(
        self, connection: "Connection", topic: str, outbox: Outbox, refusals: Refusals, retries: EchoRetries
    ) -> None:
        super().__init__(connection, topic, outbox, refusals)
        self._retries = retries
        self._subscribed = False
        self._subscription: Request | None = None  # while it is unanswered
        self._subscription_sent_at = -math.inf
        self._probe: SentEvent | None = None
        self._silent_since = time.monotonic()
        self._first_settled_at = math.inf

    def send(self) -> None:
        if self._outbox.rewinding:
            return
        probe = self._probe
        if self._outbox.has_unconfirmed() and probe and probe.echoed and probe.request.answered:
            if not self._in_flight:
                self._outbox.rewind(delivered=probe.event)
                self._probe = None
            return
        self._subscribe_if_due()
        if self._subscription and not self._has_timed_out(self._subscription_sent_at):
            return
        self._probe_if_due()
        self._fill_window()

    def take_answers(self) -> None:
        self._take_subscription_answer()
        self._take_echoes()
        while self._in_flight and self._is_settled(self._in_flight[0]):
            now = time.monotonic()
            echoed = self._in_flight.popleft().echoed
            if not echoed and not self._outbox.has_unconfirmed():  # the first missing echo
                self._silent_since = self._retries.probed_at = now
            self._outbox.take_first(confirmed=echoed)
            self._first_settled_at = min(self._first_settled_at, now)
            self._note_answer("")
        # Some brokers acknowledge a refused event and hang up a moment later.
        if self._has_timed_out(self._first_settled_at):
            self._retries.hang_ups = 0

    def end(self) -> None:
        """Take repeated hang-ups during events as a refusal, which is the other way that 3.1.1 allows."""
        if self._in_flight:
            self._retries.hang_ups += 1
            if self._retries.hang_ups >= HANG_UPS_TO_REFUSE:
                self._refusals.note(self._topic, "it hangs up on each try")

    def _subscribe_if_due(self) -> None:
        now = time.monotonic()
        retries = self._retries
        if self._subscribed or now < retries.subscribe_at:
            return
        retries.subscribe_at = now + (UNANSWERED_RETRY_S if retries.subscription_unanswered else ECHO_RETRY_S)
        retries.subscription_unanswered = True
        self._subscription = self._connection.subscribe(self._topic)
        self._subscription_sent_at = now

    def _take_subscription_answer(self) -> None:
        if self._subscription and self._subscription.answered:
            self._subscribed = not self._subscription.refusal
            self._subscription = None
            self._retries.subscription_unanswered = False
            self._retries.subscribe_at = -math.inf if self._subscribed else time.monotonic() + ECHO_RETRY_S

    def _probe_if_due(self) -> None:
        oldest = self._outbox.oldest_unconfirmed
        if not (self._subscribed and oldest and self._outbox.has_unconfirmed()):
            return
        if self._probe and not self._probe.request.answered:
            return
        now = time.monotonic()
        if now - self._retries.probed_at >= probe_gap_s(now - self._silent_since):
            self._retries.probed_at = now
            self._probe = self._publish(oldest)

    def _take_echoes(self) -> None:
        """Compare what was received with what was sent. Nothing else is ever done with it."""
        for message in self._connection.take_received():
            for sent in (*self._in_flight, self._probe):
                if sent and sent.event.payload == message.payload:
                    sent.echoed = True

    def _is_settled(self, sent: SentEvent) -> bool:
        """Say whether the event is acknowledged, and there is no reason to wait longer for its echo."""
        if not sent.request.answered:
            return False
        if sent.echoed or not self._subscribed or self._outbox.has_unconfirmed():
            return True
        return self._has_timed_out(sent.request.answered_at)

    def _has_timed_out(self, since: float) -> bool:
        return time.monotonic() - since > self._connection.timeout_s


def probe_gap_s(silent_s: float) -> float:
    """Return the time between two probes, which grows with the time that echoes have been missing."""
    return min(max(ECHO_RETRY_S, silent_s / 10), LONGEST_PROBE_GAP_S)
