"""Taking turns on one Modbus line. Relays go first, and a silent unit cannot starve the others."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from firmware_bridge.device import Message, Messages
from firmware_bridge.protocols.modbus_map import Question
from firmware_bridge.protocols.modbus_master import Master, NoAnswer
from firmware_bridge.readings import Quality
from firmware_bridge.relays import Relays

FAILURES_FOR_A_FAULT = 2  # one lost frame is ordinary on a long cable
LONGEST_BACKOFF_S = 4.0
COIL_REFRESH_S = 2.0  # a unit that lost power comes back with its coils off


class Unit(NamedTuple):
    id: int
    period_s: float
    questions: list[Question]
    relays: Relays


@dataclass
class Turn:
    member: int
    unit: Unit
    question: Question | None  # None for its coils
    due: float = 0.0
    failures: int = 0
    written: dict[int, bool] | None = None


class Line:
    def __init__(self, master: Master, units: list[Unit]) -> None:
        self._master, self._relays = master, units[0].relays
        self._reads = [Turn(member, unit, q) for member, unit in enumerate(units) for q in unit.questions]
        self._writes = [Turn(member, unit, None) for member, unit in enumerate(units) if unit.relays.off]

    def messages(self) -> Messages:
        try:
            while True:
                yield from self._round()
                yield None
                soonest = min(turn.due for turn in self._reads + self._writes)
                self._relays.wait(min(0.5, max(0, soonest - time.monotonic())))
        finally:
            for turn in self._writes:
                with suppress(NoAnswer, OSError):
                    for coil in turn.unit.relays.off:
                        self._master.write_coil(turn.unit.id, coil, False)

    def _round(self) -> Iterator[Message]:
        """Every healthy question that is due, and doubtful ones until the first of them fails."""
        yield from self._switch()
        due = [turn for turn in self._reads if turn.due <= time.monotonic()]
        failed = False
        for turn in sorted(due, key=lambda turn: (self._is_doubtful(turn), turn.due)):
            if not (failed and self._is_doubtful(turn)):
                yield self._ask(turn)
                failed = failed or turn.failures > 0
                yield from self._switch()

    def _ask(self, turn: Turn) -> Message:
        assert turn.question
        try:
            words, raw = self._master.read(turn.unit.id, turn.question.blocks())
        except NoAnswer as error:
            if not self._back_off(turn):
                return Message({}, member=turn.member)
            return Message(
                dict.fromkeys(turn.question.registers, Quality.OFFLINE), b"", turn.member, str(error)
            )
        turn.failures, turn.due = 0, time.monotonic() + turn.unit.period_s
        return Message(turn.question.decode(words), raw, turn.member)

    def _switch(self) -> Iterator[Message]:
        for turn in self._writes:
            wanted, refresh = turn.unit.relays.wanted(), turn.due <= time.monotonic()
            if not refresh and (turn.failures or wanted == turn.written):
                continue
            try:
                for coil, on in wanted.items():
                    if refresh or not turn.written or turn.written[coil] != on:
                        self._master.write_coil(turn.unit.id, coil, on)
            except NoAnswer as error:
                if self._back_off(turn):
                    yield Message({}, b"", turn.member, str(error), switched=False)
            else:
                turn.written, turn.failures = wanted, 0
                turn.due = time.monotonic() + COIL_REFRESH_S if refresh else turn.due
                yield Message({}, member=turn.member, switched=True)

    def _back_off(self, turn: Turn) -> bool:
        """Whether it is now a fault."""
        turn.failures += 1
        turn.due = time.monotonic() + min(
            0.5 * (turn.failures - 1), LONGEST_BACKOFF_S if turn.question else 1
        )
        return turn.failures >= FAILURES_FOR_A_FAULT

    def _is_doubtful(self, turn: Turn) -> bool:
        return turn.failures > 0 or turn.unit.id in self._master.unsettled
