"""Hearing the gateway's own events back from an MQTT 3.1.1 broker, which acknowledges even those it refuses."""

import math
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edge.surface.mqtt.connection import Connection

RETRY_S = 30.0
LONGEST_PROBE_GAP_S = 300.0  # a broker that only withholds echoes passes on each probe as a duplicate
UNANSWERED_RETRY_S = 3600.0  # some brokers refuse a subscription by hanging up, which sets off the will


@dataclass
class Tries:
    """When the broker was last tried. It outlives a connection, so that reconnecting hurries nothing."""

    probed_at: float = -math.inf
    subscribe_at: float = -math.inf
    subscription_unanswered: bool = False
    hang_ups: int = 0  # connections in a row that ended on an event


class Echoes:
    """One connection's subscription to the events topic."""

    def __init__(self, connection: "Connection", topic: str, tries: Tries) -> None:
        self.subscribed = False
        self._connection, self._topic, self._tries = connection, topic, tries
        self._request: int | None = None
        self._asked_at = -math.inf
        self._silent_since = time.monotonic()

    def subscribe_if_due(self) -> None:
        now, tries = time.monotonic(), self._tries
        if not self.subscribed and now >= tries.subscribe_at:
            tries.subscribe_at = now + (UNANSWERED_RETRY_S if tries.subscription_unanswered else RETRY_S)
            tries.subscription_unanswered = True
            self._request, self._asked_at = self._connection.subscribe(self._topic), now

    def is_subscribing(self) -> bool:
        return self._request is not None and time.monotonic() - self._asked_at < self._connection.timeout_s

    def take(self) -> list[bytes]:
        """Return the payloads heard since the last call. They are only ever compared with what was sent."""
        connection, tries = self._connection, self._tries
        if self._request is not None and self._request in connection.answers:
            self.subscribed = not connection.answers.pop(self._request)
            self._request, tries.subscription_unanswered = None, False
            tries.subscribe_at = -math.inf if self.subscribed else time.monotonic() + RETRY_S
        heard = [bytes(message.payload) for message in connection.received]
        connection.received.clear()
        return heard

    def note_first_miss(self) -> None:
        self._silent_since = self._tries.probed_at = time.monotonic()

    def note_probe(self) -> None:
        self._tries.probed_at = time.monotonic()

    def is_probe_due(self) -> bool:
        now = time.monotonic()
        gap_s = min(max(RETRY_S, (now - self._silent_since) / 10), LONGEST_PROBE_GAP_S)
        return self.subscribed and now - self._tries.probed_at >= gap_s
