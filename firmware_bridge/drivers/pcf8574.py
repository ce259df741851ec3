"""Relays on a PCF8574 or PCF8574A. Its pins can only pull low, so low is energised."""

from collections.abc import Iterator
from contextlib import suppress
from typing import ClassVar

from firmware_bridge.device import Member, Message, Values
from firmware_bridge.i2c_device import Bus, Chip, I2cDevice

ALL_RELEASED = 0xFF


def pins(states: dict[int, bool]) -> int:
    return ALL_RELEASED - sum(1 << relay for relay, on in states.items() if on)


class Pcf8574(I2cDevice, kw_only=True):
    addresses: ClassVar = [*range(0x20, 0x28), *range(0x38, 0x40)]
    relay_count: ClassVar = 8

    address: int = 0x20

    def chip(self, values: Values) -> Chip:
        from firmware_bridge.simulated.pcf8574 import SimulatedPcf8574

        return SimulatedPcf8574()

    def measurements(self, bus: Bus, member: Member) -> Iterator[Message]:
        """The byte is written on every round, since a brown-out releases each relay and says nothing."""
        used = sum(1 << relay for relay in member.relays.off)
        try:
            while True:
                bus.write_byte(self.address, wanted := pins(member.relays.wanted()))
                # A pin that is let go may be held low by its load, so only pulled pins prove anything.
                stuck = bus.read_byte(self.address) & ~wanted & used
                trouble = (
                    f"pins {stuck:#04x} of {self.location()} stay high; check the board" if stuck else ""
                )
                yield Message({}, trouble=trouble, switched=not stuck)
        except GeneratorExit:
            with suppress(OSError):
                bus.write_byte(self.address, ALL_RELEASED)
            raise
