"""Relays on GPIO lines, through libgpiod. An output's `relay` is the line's offset on the chip."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import ClassVar

from firmware_bridge.device import Device, Member, Message, Messages

Write = Callable[[dict[int, bool]], None]
REFRESH_S = 0.5


class Gpio(Device, kw_only=True):
    relay_count: ClassVar = 1024

    chip: str = "/dev/gpiochip0"
    active_low: bool = False

    def device_file(self) -> str:
        return self.chip

    def connect(self, members: list[Member]) -> Messages:
        from firmware_bridge.simulated.gpio import simulated_lines

        relays, scene = members[0].relays, members[0].scene
        with simulated_lines(scene) if scene else self._request(list(relays.off)) as write:
            try:
                while True:
                    write(relays.wanted())
                    yield Message({}, switched=True)
                    relays.wait(REFRESH_S)
            finally:
                with suppress(OSError):  # a released line may keep its level
                    write(relays.off)

    @contextmanager
    def _request(self, lines: list[int]) -> Iterator[Write]:
        try:
            import gpiod
            from gpiod.line import Direction, Value
        except ModuleNotFoundError:
            raise OSError(
                "gpiod is not installed; in the Firedamp folder, run: pip install '.[gpio]'"
            ) from None
        settings = gpiod.LineSettings(
            Direction.OUTPUT, active_low=self.active_low, output_value=Value.INACTIVE
        )
        try:
            with gpiod.request_lines(self.chip, {tuple(lines): settings}, consumer="firedamp") as request:
                yield lambda states: request.set_values({line: Value(int(on)) for line, on in states.items()})
        except (OSError, ValueError) as error:
            raise OSError(f"{self.chip} refuses lines {lines} ({error}); check them with gpioinfo") from error
