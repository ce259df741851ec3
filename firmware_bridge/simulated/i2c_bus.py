"""Simulated I²C chips, and their bus."""

import ctypes
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, cast

from firmware_bridge.i2c_device import Bus, I2cDevice
from firmware_bridge.simulated.simulator import Scene, Simulator

NO_ACKNOWLEDGE = 121  # EREMOTEIO, as a Raspberry Pi reports it
READ_FLAG = 1


class I2cSimulator(Simulator):
    """A simulated chip, at the level of bytes on the wire. simulated/sht4x.py is the shortest example.

    Override `write` and `read`. Either raises `no_acknowledge()` to refuse a transfer.
    """

    def write(self, data: bytes) -> None:
        """Take the bytes of one write. If the chip has registers, the first byte chooses one."""
        raise NotImplementedError

    def read(self, length: int) -> bytes:
        """Return the bytes of one read."""
        raise NotImplementedError

    @classmethod
    def open(cls, scenes: Sequence[Scene]) -> AbstractContextManager[Bus]:
        [scene] = scenes
        address = cast(I2cDevice, scene.device).address
        return nullcontext(SimulatedBus(address, cls(scene.device, scene.values), scene.plugged))


class SimulatedBus:
    """A bus with one chip, behind smbus2's calls."""

    def __init__(self, address: int, chip: I2cSimulator, plugged: Callable[[], bool] = lambda: True) -> None:
        self._address = address
        self._chip = chip
        self._plugged = plugged

    def read_byte(self, address: int, /) -> int:
        return self._answering(address).read(1)[0]

    def write_byte(self, address: int, value: int, /) -> None:
        self._answering(address).write(bytes([value]))

    def read_i2c_block_data(self, address: int, register: int, length: int, /) -> list[int]:
        self.write_byte(address, register)
        return list(self._answering(address).read(length))

    def write_i2c_block_data(self, address: int, register: int, data: Sequence[int], /) -> None:
        self._answering(address).write(bytes([register, *data]))

    def i2c_rdwr(self, *messages: Any) -> None:
        for message in messages:
            chip = self._answering(message.addr)
            if message.flags & READ_FLAG:
                ctypes.memmove(message.buf, chip.read(message.len).ljust(message.len, b"\xff"), message.len)
            else:
                chip.write(bytes(message))

    def _answering(self, address: int) -> I2cSimulator:
        if address != self._address or not self._plugged():
            raise no_acknowledge()
        return self._chip


def no_acknowledge() -> OSError:
    """Return the error of a transfer that no chip answers."""
    return OSError(NO_ACKNOWLEDGE, os.strerror(NO_ACKNOWLEDGE))
