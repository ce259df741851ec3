"""Publishing the spool's events on one connection, and telling the spool which of them were delivered.

On MQTT 5 the acknowledgement proves delivery. On 3.1.1 only an echo does, and a missing echo may mean either that the
gateway may not write or that it may not read. So each event still goes once, and the oldest unconfirmed one is
repeated now and then as a probe. When a probe is echoed, all the events after it go again.
"""

import math
import time
from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING

from edge.surface.mqtt.echoes import Echoes, Tries
from edge.surface.mqtt.refusals import Refusals
from edge.surface.mqtt.spool import Spool, Spooled

if TYPE_CHECKING:
    from edge.surface.mqtt.connection import Connection

EVENTS_IN_FLIGHT = 8  # the most that a new alarm can wait behind
HANG_UPS_TO_REFUSE = 3  # fewer may be the network


@dataclass
class Flight:
    number: int  # its message id
    event: Spooled
    echoed: bool = False
    acknowledged_at: float | None = None


class Courier:
    def __init__(
        self, connection: "Connection", topic: str, spool: Spool, refusals: Refusals, tries: Tries
    ) -> None:
        self._connection, self._topic, self._spool, self._refusals = connection, topic, spool, refusals
        self._tries = tries
        self._echoes = None if connection.mqtt5 else Echoes(connection, topic, tries)
        self._flying: deque[Flight] = deque()  # the first of the spool's waiting events
        self._probe: Flight | None = None
        self._first_settled_at = math.inf
        self._window = 1  # the first goes alone: a write after the broker hangs up would lose its reason

    def send(self) -> None:
        spool, flying = self._spool, self._flying
        if spool.rewinding:
            return
        if spool.has_unconfirmed() and self._can_confirm_again():
            if not flying:
                spool.rewind(delivered=self._probe.event if self._probe else None)
                self._probe = None
            return
        if echoes := self._echoes:
            echoes.subscribe_if_due()
            if echoes.is_subscribing():
                return
            self._send_probe(echoes)
        while len(flying) < min(self._window, len(spool.waiting)):
            flying.append(self._publish(spool.waiting[len(flying)]))

    def take_answers(self) -> None:
        if self._echoes:
            self._take_echoes(self._echoes)
        else:
            self._take_reasons()

    def note_end(self) -> None:
        """Take repeated hang-ups during events as a refusal, which is the other way that 3.1.1 allows."""
        if self._echoes and self._flying:
            self._tries.hang_ups += 1
            if self._tries.hang_ups >= HANG_UPS_TO_REFUSE:
                self._refusals.note(self._topic, "it hangs up on each try")

    def _can_confirm_again(self) -> bool:
        probe = self._probe
        return self._connection.mqtt5 or bool(probe and probe.echoed and probe.acknowledged_at is not None)

    def _send_probe(self, echoes: Echoes) -> None:
        oldest = self._spool.oldest_unconfirmed
        if self._probe and self._probe.acknowledged_at is None:
            return
        if oldest and self._spool.has_unconfirmed() and echoes.is_probe_due():
            echoes.note_probe()
            self._probe = self._publish(oldest)

    def _publish(self, event: Spooled) -> Flight:
        return Flight(self._connection.publish(self._topic, event.payload), event)

    def _take_reasons(self) -> None:
        answers, flying = self._connection.answers, self._flying
        while flying and answers.get(flying[0].number) == "":
            self._note(answers.pop(flying.popleft().number))
            self._spool.take_first(confirmed=True)
        if flying and all(flight.number in answers for flight in flying):  # so the first was refused
            self._note(answers[flying[0].number])
            while flying:
                del answers[flying.pop().number]

    def _take_echoes(self, echoes: Echoes) -> None:
        spool, flying, heard = self._spool, self._flying, echoes.take()
        for flight in filter(None, (*flying, self._probe)):
            flight.echoed |= flight.event.payload in heard
            if self._connection.answers.pop(flight.number, None) is not None:
                flight.acknowledged_at = time.monotonic()
        while flying and self._is_settled(flying[0], echoes):
            echoed = flying.popleft().echoed
            if not echoed and not spool.has_unconfirmed():
                echoes.note_first_miss()
            spool.take_first(confirmed=echoed)
            self._first_settled_at = min(self._first_settled_at, time.monotonic())
            self._note("")
        # Some brokers acknowledge a refused event and hang up a moment later.
        if time.monotonic() - self._first_settled_at > self._connection.timeout_s:
            self._tries.hang_ups = 0

    def _is_settled(self, flight: Flight, echoes: Echoes) -> bool:
        if flight.acknowledged_at is None:
            return False
        if flight.echoed or not echoes.subscribed or self._spool.has_unconfirmed():
            return True
        return time.monotonic() - flight.acknowledged_at > self._connection.timeout_s

    def _note(self, refusal: str) -> None:
        self._window = EVENTS_IN_FLIGHT
        self._refusals.note(self._topic, refusal)
