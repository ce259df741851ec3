"""Simulated GPIO lines, which work while they are plugged in."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from firmware_bridge.relays import Board
from firmware_bridge.simulated.simulator import Scene, Simulator


class SimulatedGpio(Simulator):
    @classmethod
    def open(cls, scenes: Sequence[Scene]) -> AbstractContextManager[Board]:
        return nullcontext(_Lines(scenes[0].plugged))


class _Lines:
    def __init__(self, plugged: Callable[[], bool]) -> None:
        self._plugged = plugged
        self._levels: dict[int, bool] = {}

    def read(self, numbers: Sequence[int]) -> dict[int, bool]:
        self._require_a_chip()
        return {number: self._levels.get(number, False) for number in numbers}

    def write(self, number: int, energised: bool) -> None:
        self._require_a_chip()
        self._levels[number] = energised

    def _require_a_chip(self) -> None:
        if not self._plugged():
            raise OSError("the simulated chip is unplugged")
