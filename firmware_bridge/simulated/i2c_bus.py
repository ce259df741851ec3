"""A simulated I²C bus with one chip, behind smbus2's calls."""

import ctypes
import os
from collections.abc import Callable, Sequence
from typing import Any

from firmware_bridge.i2c_device import Chip

NO_ACKNOWLEDGE = 121  # EREMOTEIO, as a Raspberry Pi reports it
READ_FLAG = 1


class SimulatedBus:
    def __init__(self, address: int, chip: Chip, plugged: Callable[[], bool] = lambda: True) -> None:
        self._address, self._chip, self._plugged = address, chip, plugged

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

    def _answering(self, address: int) -> Chip:
        if address != self._address or not self._plugged():
            raise no_acknowledge()
        return self._chip


def no_acknowledge() -> OSError:
    return OSError(NO_ACKNOWLEDGE, os.strerror(NO_ACKNOWLEDGE))
