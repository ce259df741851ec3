"""Simulated GPIO lines, which work while they are plugged in."""

from collections.abc import Sequence

from firmware_bridge.device import Scene


class SimulatedGpio:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._levels: dict[int, bool] = {}

    def read(self, numbers: Sequence[int]) -> dict[int, bool]:
        self._require_a_chip()
        return {number: self._levels.get(number, False) for number in numbers}

    def write(self, number: int, energised: bool) -> None:
        self._require_a_chip()
        self._levels[number] = energised

    def close(self) -> None:
        self._levels.clear()

    def _require_a_chip(self) -> None:
        if not self._scene.plugged():
            raise OSError("the simulated chip is unplugged")
