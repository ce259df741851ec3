"""Relays on a PCF8574 or PCF8574A. Its pins can only pull low, so low is energised."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from firmware_bridge.device import Attachment
from firmware_bridge.i2c_device import Bus, I2cDevice
from firmware_bridge.relays import ReadBack, Relays, Wish

ALL_RELEASED = 0xFF


class Pcf8574(I2cDevice, kw_only=True):
    addresses: ClassVar = [*range(0x20, 0x28), *range(0x38, 0x40)]
    relay_count: ClassVar = 8

    address: int = 0x20

    def measurements(self, bus: Bus, attachment: Attachment) -> Iterator[ReadBack]:
        pins = Pins(bus, self.address, attachment.relays)
        while True:
            yield attachment.relays.switch(pins)


class Pins:
    """The chip's eight pins, as a relay board."""

    def __init__(self, bus: Bus, address: int, relays: Relays) -> None:
        self._bus = bus
        self._address = address
        self._relays = relays

    def read(self, numbers: Sequence[int]) -> dict[int, bool]:
        levels = self._bus.read_byte(self._address)
        return {number: not levels >> number & 1 for number in numbers}

    def write(self, number: int, energised: bool) -> None:
        """Set one pin. A byte sets all, so the others are read first: a brown-out releases them unannounced."""
        may_stay = [other for other, wish in self._relays.wishes().items() if wish is not Wish.RELEASE]
        states = self.read(may_stay) | {number: energised}
        self._bus.write_byte(self._address, ALL_RELEASED - sum(1 << pin for pin, on in states.items() if on))
