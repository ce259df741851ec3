"""Taking turns on one Modbus line. Relays go first, and a silent unit cannot starve the others."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from firmware_bridge.device import Message, Messages
from firmware_bridge.protocols.modbus_map import Question
from firmware_bridge.protocols.modbus_master import Master, NoAnswer
from firmware_bridge.readings import Quality
from firmware_bridge.relays import ReadBack, Relays, Wish

FAILURES_FOR_A_FAULT = 2  # one lost frame is ordinary on a long cable
LONGEST_BACKOFF_S = 4.0
COIL_FAILURES_FOR_A_FAULT = 3  # that fault cuts the power, and each try is several frames
READ_COILS_EVERY_S = 1.0  # a unit that lost power comes back with its coils off
RETRY_COILS_S = 0.25
MOST_COILS = 16  # the reply for 17 to 24 is as long as its request, so an echo could pass for it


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
    tried: dict[int, Wish] | None = None  # wishes that the coils did not follow


class Coils(NamedTuple):
    """One unit's relays. The reply to a write equals its request, so only a read proves anything."""

    master: Master
    unit: int

    def read(self, numbers: Sequence[int]) -> dict[int, bool]:
        runs: list[list[int]] = []  # only neighbours, since a unit may refuse an address between them
        for number in numbers:
            if runs and runs[-1][-1] == number - 1 and len(runs[-1]) < MOST_COILS:
                runs[-1].append(number)
            else:
                runs.append([number])
        states = (on for run in runs for on in self.master.read_coils(self.unit, run[0], len(run)))
        return dict(zip(numbers, states, strict=True))

    def write(self, number: int, energised: bool) -> None:
        self.master.write_coil(self.unit, number, energised)


class Line:
    def __init__(self, master: Master, units: list[Unit]) -> None:
        self._master, self._relays = master, units[0].relays
        self._reads = [Turn(member, unit, q) for member, unit in enumerate(units) for q in unit.questions]
        self._writes = [Turn(member, unit, None) for member, unit in enumerate(units)]

    def messages(self) -> Messages:
        while True:
            yield from self._round()
            yield None
            soonest = min(turn.due for turn in self._reads + self._writes)
            self._relays.wait(min(0.5, max(0, soonest - time.monotonic())))

    def _round(self) -> Iterator[Message | ReadBack]:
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

    def _switch(self) -> Iterator[ReadBack]:
        for turn in self._writes:
            relays = turn.unit.relays
            wishes = relays.wishes()
            has_news = wishes != turn.tried and not turn.failures and relays.unconfirmed()
            if not has_news and turn.due > time.monotonic():
                continue
            try:
                read_back = relays.switch(Coils(self._master, turn.unit.id), turn.member)
            except NoAnswer as error:
                turn.failures += 1
                turn.due = time.monotonic()
                if turn.failures >= COIL_FAILURES_FOR_A_FAULT:
                    turn.due += 2 * RETRY_COILS_S
                    yield relays.unknown(str(error), turn.member)
            else:
                turn.failures = 0
                turn.tried = wishes if relays.unconfirmed() else None
                turn.due = time.monotonic() + (RETRY_COILS_S if turn.tried else READ_COILS_EVERY_S)
                if wishes:
                    yield read_back

    def _back_off(self, turn: Turn) -> bool:
        """Whether it is now a fault."""
        turn.failures += 1
        turn.due = time.monotonic() + min(0.5 * (turn.failures - 1), LONGEST_BACKOFF_S)
        return turn.failures >= FAILURES_FOR_A_FAULT

    def _is_doubtful(self, turn: Turn) -> bool:
        return turn.failures > 0 or turn.unit.id in self._master.unsettled
