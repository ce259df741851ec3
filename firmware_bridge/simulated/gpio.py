"""Simulated GPIO lines, which take any write while they are plugged in."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from firmware_bridge.device import Scene


@contextmanager
def simulated_lines(scene: Scene) -> Iterator[Callable[[dict[int, bool]], None]]:
    def write(states: dict[int, bool]) -> None:
        if not scene.plugged():
            raise OSError("the simulated chip is unplugged")

    yield write
