"""Delivering the outbox's events on one connection, and learning what the broker took or refused."""

import math
import time
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from edge.surface.mqtt.outbox import Outbox, OutboxEvent

if TYPE_CHECKING:  # it needs paho, which may be missing
    from edge.surface.mqtt.connection import Connection, Request

EVENTS_IN_FLIGHT = 8  # the most that a new alarm can wait behind
REFUSED_WAIT_S = 30.0

# For MQTT 3.1.1 only.
ECHO_RETRY_S = 30.0  # before a refused subscription or a probe is tried again
LONGEST_PROBE_GAP_S = 300.0  # a broker that only withholds echoes passes on each probe as a duplicate
UNANSWERED_RETRY_S = 3600.0  # some brokers refuse a subscription by hanging up, which sets off the will
HANG_UPS_TO_REFUSE = 3  # fewer may be the network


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
