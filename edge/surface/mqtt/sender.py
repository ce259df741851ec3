"""What to publish next on one connection: the state, then readings, then events.

On MQTT 5 the acknowledgement proves delivery. On 3.1.1 only an echo does, and a missing echo may mean either that the
gateway may not write or that it may not read. So each event still goes once, and the oldest unconfirmed one is
repeated now and then as a probe. When a probe is echoed, all the events after it go again.
"""

import math
import time
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from edge.monitor.verdict import Verdict
from edge.surface.mqtt.messages import STATE_EVERY_S, Messages, topic
from edge.surface.mqtt.outbox import Outbox, OutboxEvent

if TYPE_CHECKING:
    from edge.surface.mqtt.connection import Connection

REFUSED_WAIT_S = 30.0


class Refusals:
    def __init__(self) -> None:
        self.trouble = ""
        self._refused: dict[str, tuple[str, float]] = {}  # by topic: why, and when

    def note(self, topic: str, why: str) -> None:
        """With no reason, the topic was accepted."""
        if why:
            self._refused[topic] = why, time.monotonic()
        elif not self._refused.pop(topic, None):
            return
        listed = ", ".join(f"{name} ({reason})" for name, (reason, _) in self._refused.items())
        self.trouble = listed and f"the broker refuses {listed}; check its access list"

    def allow(self, topic: str) -> bool:
        return topic not in self._refused or time.monotonic() - self._refused[topic][1] >= REFUSED_WAIT_S


RETRY_S = 30.0
LONGEST_PROBE_GAP_S = 300.0  # a broker that only withholds echoes passes on each probe as a duplicate
UNANSWERED_RETRY_S = 3600.0  # some brokers refuse a subscription by hanging up, which sets off the will


@dataclass
class EchoRetries:
    """When the broker was last tried. It outlives a connection, so that reconnecting hurries nothing."""

    probed_at: float = -math.inf
    subscribe_at: float = -math.inf
    subscription_unanswered: bool = False
    hang_ups: int = 0  # connections in a row that ended on an event


class Echoes:
    """One connection's subscription to the events topic."""

    def __init__(self, connection: "Connection", topic: str, retries: EchoRetries) -> None:
        self.subscribed = False
        self._connection, self._topic, self._retries = connection, topic, retries
        self._request: int | None = None
        self._asked_at = -math.inf
        self._silent_since = time.monotonic()

    def subscribe_if_due(self) -> None:
        now, retries = time.monotonic(), self._retries
        if not self.subscribed and now >= retries.subscribe_at:
            retries.subscribe_at = now + (UNANSWERED_RETRY_S if retries.subscription_unanswered else RETRY_S)
            retries.subscription_unanswered = True
            self._request, self._asked_at = self._connection.subscribe(self._topic), now

    def is_subscribing(self) -> bool:
        return self._request is not None and time.monotonic() - self._asked_at < self._connection.timeout_s

    def take(self) -> list[bytes]:
        """Return the payloads heard since the last call. They are only ever compared with what was sent."""
        connection, retries = self._connection, self._retries
        if self._request is not None and self._request in connection.answers:
            self.subscribed = not connection.answers.pop(self._request)
            self._request, retries.subscription_unanswered = None, False
            retries.subscribe_at = -math.inf if self.subscribed else time.monotonic() + RETRY_S
        heard = [bytes(message.payload) for message in connection.received]
        connection.received.clear()
        return heard

    def note_first_miss(self) -> None:
        self._silent_since = self._retries.probed_at = time.monotonic()

    def note_probe(self) -> None:
        self._retries.probed_at = time.monotonic()

    def is_probe_due(self) -> bool:
        now = time.monotonic()
        gap_s = min(max(RETRY_S, (now - self._silent_since) / 10), LONGEST_PROBE_GAP_S)
        return self.subscribed and now - self._retries.probed_at >= gap_s


EVENTS_IN_FLIGHT = 8  # the most that a new alarm can wait behind
HANG_UPS_TO_REFUSE = 3  # fewer may be the network


@dataclass
class SentEvent:
    number: int  # its message id
    event: OutboxEvent
    echoed: bool = False
    acknowledged_at: float | None = None


class EventSender:
    def __init__(
        self, connection: "Connection", topic: str, outbox: Outbox, refusals: Refusals, retries: EchoRetries
    ) -> None:
        self._connection, self._topic, self._outbox, self._refusals = connection, topic, outbox, refusals
        self._retries = retries
        self._echoes = None if connection.mqtt5 else Echoes(connection, topic, retries)
        self._in_flight: deque[SentEvent] = deque()  # the first of the spool's waiting events
        self._probe: SentEvent | None = None
        self._first_settled_at = math.inf
        self._window = 1  # the first goes alone: a write after the broker hangs up would lose its reason

    def send(self) -> None:
        outbox, in_flight = self._outbox, self._in_flight
        if outbox.rewinding:
            return
        if outbox.has_unconfirmed() and self._can_confirm_again():
            if not in_flight:
                outbox.rewind(delivered=self._probe.event if self._probe else None)
                self._probe = None
            return
        if echoes := self._echoes:
            echoes.subscribe_if_due()
            if echoes.is_subscribing():
                return
            self._send_probe(echoes)
        while len(in_flight) < min(self._window, len(outbox.waiting)):
            in_flight.append(self._publish(outbox.waiting[len(in_flight)]))

    def take_answers(self) -> None:
        if self._echoes:
            self._take_echoes(self._echoes)
        else:
            self._take_reasons()

    def note_end(self) -> None:
        """Take repeated hang-ups during events as a refusal, which is the other way that 3.1.1 allows."""
        if self._echoes and self._in_flight:
            self._retries.hang_ups += 1
            if self._retries.hang_ups >= HANG_UPS_TO_REFUSE:
                self._refusals.note(self._topic, "it hangs up on each try")

    def _can_confirm_again(self) -> bool:
        probe = self._probe
        return self._connection.mqtt5 or bool(probe and probe.echoed and probe.acknowledged_at is not None)

    def _send_probe(self, echoes: Echoes) -> None:
        oldest = self._outbox.oldest_unconfirmed
        if self._probe and self._probe.acknowledged_at is None:
            return
        if oldest and self._outbox.has_unconfirmed() and echoes.is_probe_due():
            echoes.note_probe()
            self._probe = self._publish(oldest)

    def _publish(self, event: OutboxEvent) -> SentEvent:
        return SentEvent(self._connection.publish(self._topic, event.payload), event)

    def _take_reasons(self) -> None:
        answers, in_flight = self._connection.answers, self._in_flight
        while in_flight and answers.get(in_flight[0].number) == "":
            self._note(answers.pop(in_flight.popleft().number))
            self._outbox.take_first(confirmed=True)
        if in_flight and all(sent.number in answers for sent in in_flight):  # so the first was refused
            self._note(answers[in_flight[0].number])
            while in_flight:
                del answers[in_flight.pop().number]

    def _take_echoes(self, echoes: Echoes) -> None:
        outbox, in_flight, heard = self._outbox, self._in_flight, echoes.take()
        for sent in filter(None, (*in_flight, self._probe)):
            sent.echoed |= sent.event.payload in heard
            if self._connection.answers.pop(sent.number, None) is not None:
                sent.acknowledged_at = time.monotonic()
        while in_flight and self._is_settled(in_flight[0], echoes):
            echoed = in_flight.popleft().echoed
            if not echoed and not outbox.has_unconfirmed():
                echoes.note_first_miss()
            outbox.take_first(confirmed=echoed)
            self._first_settled_at = min(self._first_settled_at, time.monotonic())
            self._note("")
        # Some brokers acknowledge a refused event and hang up a moment later.
        if time.monotonic() - self._first_settled_at > self._connection.timeout_s:
            self._retries.hang_ups = 0

    def _is_settled(self, sent: SentEvent, echoes: Echoes) -> bool:
        if sent.acknowledged_at is None:
            return False
        if sent.echoed or not echoes.subscribed or self._outbox.has_unconfirmed():
            return True
        return time.monotonic() - sent.acknowledged_at > self._connection.timeout_s

    def _note(self, refusal: str) -> None:
        self._window = EVENTS_IN_FLIGHT
        self._refusals.note(self._topic, refusal)


HUNG_AFTER_S = 3.0  # the monitor decides at least once a second
READINGS_EVERY_S = 0.9  # a little under a second, so that jitter skips none of a 1 Hz sensor's


class Offered(NamedTuple):
    verdict: Verdict | None
    at: float


class Sender:
    """One state and one reading are in flight at most, so nothing queues up and grows old."""

    def __init__(
        self,
        connection: "Connection",
        messages: Messages,
        outbox: Outbox,
        refusals: Refusals,
        retries: EchoRetries,
    ) -> None:
        self._connection, self._messages, self._outbox = connection, messages, outbox
        self._in_flight: dict[str, int] = {}  # message ids, by topic
        self._events = EventSender(connection, topic(messages.site, "events"), outbox, refusals, retries)
        self._refusals = refusals
        self._answered: set[str] = set()
        self._shown: object = None
        self._last_read: Verdict | None = None
        self._state_at = self._readings_at = -math.inf

    def send(self, offered: Offered) -> None:
        self.take_answers()
        verdict, age_s = offered.verdict, time.monotonic() - offered.at
        if age_s > HUNG_AFTER_S:
            self._send_hung(verdict)
        elif verdict:
            self._send_state(verdict, age_s)
            self._send_readings(verdict, age_s)
        if self._shown and self._may_send("events"):
            self._events.send()

    def send_stopped(self, last: Verdict | None) -> int:
        payload = self._messages.offline("the daemon or its link was stopped", last)
        return self._publish("state", payload)

    def _send_hung(self, last: Verdict | None) -> None:
        if self._shown != "hung" and "state" not in self._in_flight:
            payload = self._messages.offline("the monitor has stopped deciding", last)
            self._in_flight["state"], self._shown = self._publish("state", payload), "hung"

    def _send_state(self, verdict: Verdict, age_s: float) -> None:
        now, shown = time.monotonic(), _summary(verdict)
        if "state" not in self._in_flight and (shown != self._shown or now - self._state_at >= STATE_EVERY_S):
            payload = self._messages.state(verdict, age_s, self._outbox.backlog(), self._outbox.lost)
            self._in_flight["state"], self._shown, self._state_at = (
                self._publish("state", payload),
                shown,
                now,
            )

    def _send_readings(self, verdict: Verdict, age_s: float) -> None:
        now = time.monotonic()
        due = verdict is not self._last_read and now - self._readings_at >= READINGS_EVERY_S
        if due and "readings" not in self._in_flight and self._may_send("readings"):
            self._in_flight["readings"] = self._publish("readings", self._messages.readings(verdict, age_s))
            self._last_read, self._readings_at = verdict, now

    def _may_send(self, leaf: str) -> bool:
        """Each topic's first message goes alone: a write after the broker hangs up would lose its reason."""
        return self._answered >= self._in_flight.keys() and self._refusals.allow(
            topic(self._messages.site, leaf)
        )

    def _publish(self, leaf: str, payload: bytes) -> int:
        return self._connection.publish(topic(self._messages.site, leaf), payload, retain=leaf == "state")

    def take_answers(self) -> None:
        answers = self._connection.answers
        for leaf, number in list(self._in_flight.items()):
            if number in answers:
                self._note(leaf, answers.pop(number))
                del self._in_flight[leaf]
        self._events.take_answers()

    def end(self) -> None:
        self.take_answers()  # those that came just before the end
        self._events.note_end()

    def _note(self, leaf: str, refusal: str) -> None:
        self._answered.add(leaf)
        self._refusals.note(topic(self._messages.site, leaf), refusal)


def _summary(verdict: Verdict) -> object:
    """What counts as a change. Reasons do not, since they quote values."""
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
