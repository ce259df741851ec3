"""Relays on GPIO lines, through libgpiod. An output's `relay` is the line's offset on the chip."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Any, ClassVar

from firmware_bridge.device import Attachment, Device, Messages
from firmware_bridge.relays import Board

REFRESH_S = 0.5
DEV = Path("/dev")
HEADER_LABELS = ("pinctrl-rp1", "pinctrl-bcm2711", "pinctrl-bcm2835")  # Raspberry Pi 5, 4, and earlier
INNER_LABELS = ("gpio-brcmstb", "raspberrypi-exp-gpio")  # a Pi's other chips, which switch its own parts


class Gpio(Device, kw_only=True):
    relay_count: ClassVar = 1024

    chip: str | None = None  # by default the header's, whose number depends on the kernel
    active_low: bool = False

    def device_file(self) -> str:
        with suppress(OSError):
            return self.chip or header_chip()
        return self.location()

    def location(self) -> str:
        return self.chip or "the GPIO header"

    def open(self) -> AbstractContextManager[Board]:
        return closing(GpioLines(self))

    def talk(self, lines: Board, attachments: list[Attachment]) -> Messages:
        relays = attachments[0].relays
        while True:
            yield relays.switch(lines)
            relays.wait(REFRESH_S)


def header_chip() -> str:
    """Return the chip of a Raspberry Pi's header, or the first chip of any other board."""
    gpiod = _import_gpiod()
    labels = {}
    for path in sorted(DEV.glob("gpiochip*")):
        with suppress(OSError), gpiod.Chip(str(path)) as chip:
            labels[path] = chip.get_info().label
    for path, label in labels.items():
        if label in HEADER_LABELS:
            return str(path)
    if any(label.startswith(INNER_LABELS) for label in labels.values()):
        raise OSError("the GPIO header's chip cannot be opened; look for it with gpiodetect, and set `chip`")
    return str(DEV / "gpiochip0")


def _import_gpiod() -> Any:
    try:
        import gpiod  # an extra
    except ModuleNotFoundError:
        raise OSError("gpiod is not installed; in the Firedamp folder, run: pip install '.[gpio]'") from None
    return gpiod


class GpioLines:
    """A chip's lines. Each is requested on its own, so that a reload can add one and leave the others as they are."""

    def __init__(self, device: Gpio) -> None:
        self._gpiod = _import_gpiod()
        self._device = device
        self._chip = device.chip or header_chip()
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
            chip = self._chip
            line = self._gpiod.line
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
