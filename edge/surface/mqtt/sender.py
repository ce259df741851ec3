"""What to publish next on one connection: the state, then readings, then events."""

import math
import time
from typing import TYPE_CHECKING, NamedTuple

from edge.monitor.verdict import Verdict
from edge.surface.mqtt.courier import Courier
from edge.surface.mqtt.echoes import Tries
from edge.surface.mqtt.messages import STATE_EVERY_S, Messages, topic
from edge.surface.mqtt.refusals import Refusals
from edge.surface.mqtt.spool import Spool

if TYPE_CHECKING:
    from edge.surface.mqtt.connection import Connection

HUNG_AFTER_S = 3.0  # the monitor decides at least once a second
READINGS_EVERY_S = 0.9  # a little under a second, so that jitter skips none of a 1 Hz sensor's


class Offered(NamedTuple):
    verdict: Verdict | None
    at: float


class Sender:
    """One state and one reading are in flight at most, so nothing queues up and grows old."""

    def __init__(
        self, connection: "Connection", messages: Messages, spool: Spool, refusals: Refusals, tries: Tries
    ) -> None:
        self._connection, self._messages, self._spool = connection, messages, spool
        self._in_flight: dict[str, int] = {}  # message ids, by topic
        self._courier = Courier(connection, topic(messages.site, "events"), spool, refusals, tries)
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
            self._courier.send()

    def send_stopped(self, last: Verdict | None) -> int:
        payload = self._messages.offline("the daemon or its link was stopped", last)
        return self._publish("state", payload)

    def _send_hung(self, last: Verdict | None) -> None:
        if self._shown != "hung" and "state" not in self._in_flight:
            payload = self._messages.offline("the monitor has stopped deciding", last)
            self._in_flight["state"], self._shown = self._publish("state", payload), "hung"

    def _send_state(self, verdict: Verdict, age_s: float) -> None:
        now, shown = time.monotonic(), _gist(verdict)
        if "state" not in self._in_flight and (shown != self._shown or now - self._state_at >= STATE_EVERY_S):
            payload = self._messages.state(verdict, age_s, self._spool.backlog(), self._spool.lost)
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
        self._courier.take_answers()

    def end(self) -> None:
        self.take_answers()  # those that came just before the end
        self._courier.note_end()

    def _note(self, leaf: str, refusal: str) -> None:
        self._answered.add(leaf)
        self._refusals.note(topic(self._messages.site, leaf), refusal)


def _gist(verdict: Verdict) -> object:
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
