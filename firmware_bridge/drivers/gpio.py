"""Relays on GPIO lines, through libgpiod. An output's `relay` is the line's offset on the chip."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any, ClassVar

from firmware_bridge.device import Device, Member, Messages

REFRESH_S = 0.5


class Gpio(Device, kw_only=True):
    relay_count: ClassVar = 1024

    chip: str = "/dev/gpiochip0"
    active_low: bool = False

    def device_file(self) -> str:
        return self.chip

    def connect(self, members: list[Member]) -> Messages:
        from firmware_bridge.simulated.gpio import SimulatedLines

        relays, scene = members[0].relays, members[0].scene
        with closing(SimulatedLines(scene) if scene else Lines(self)) as lines:
            while True:
                yield relays.switch(lines)
                relays.wait(REFRESH_S)


class Lines:
    """Each line is requested on its own, so that a reload can add one and leave the others as they are."""

    def __init__(self, device: Gpio) -> None:
        try:
            import gpiod
        except ModuleNotFoundError:
            raise OSError(
                "gpiod is not installed; in the Firedamp folder, run: pip install '.[gpio]'"
            ) from None
        self._gpiod, self._device = gpiod, device
        self._requests: dict[int, Any] = {}

    def read(self, numbers: Sequence[int]) -> dict[int, bool]:
        for number in self._requests.keys() - numbers:
            self._requests.pop(number).release()
        return {number: self._request(number).get_value(number).value == 1 for number in numbers}

    def write(self, number: int, energised: bool) -> None:
        self._request(number).set_value(number, self._gpiod.line.Value(int(energised)))

    def close(self) -> None:
        for request in self._requests.values():
            request.release()

    def _request(self, number: int) -> Any:
        if number not in self._requests:
            chip, line = self._device.chip, self._gpiod.line
            settings = self._gpiod.LineSettings(
                line.Direction.OUTPUT, active_low=self._device.active_low, output_value=line.Value.INACTIVE
            )
            try:
                self._requests[number] = self._gpiod.request_lines(
                    chip, {number: settings}, consumer="firedamp"
                )
            except (OSError, ValueError) as error:
                raise OSError(f"{chip} refuses line {number} ({error}); check it with gpioinfo") from error
        return self._requests[number]
