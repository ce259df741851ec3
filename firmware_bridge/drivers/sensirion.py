"""What the drivers of Sensirion's I²C chips share: sending a command, and reading its reply."""

import time

from firmware_bridge.i2c_device import Bus, I2cDevice, when_answered

COMMAND_S = 0.002


class SensirionDevice(I2cDevice, kw_only=True):
    """A Sensirion chip, which takes commands and answers in words that each have a CRC."""

    def command(self, bus: Bus, command: bytes, wait_s: float = COMMAND_S) -> None:
        """Send a command, and give the chip time to carry it out."""
        self.send(bus, command)
        time.sleep(wait_s)

    def ask(self, bus: Bus, command: bytes, words: int, wait_s: float = COMMAND_S) -> bytes:
        """Send a command, and return the bytes of so many words.

        That is two transfers with a wait between, because a Raspberry Pi mishandles clock stretching.
        """
        self.command(bus, command, wait_s)
        return when_answered(lambda: self.receive(bus, 3 * words))
