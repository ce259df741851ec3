"""A simulated Modbus unit on RS-485 or TCP, with the register map of its config."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from firmware_bridge.drivers.modbus.device import Modbus
from firmware_bridge.protocols.modbus_map import FORMATS, FUNCTIONS, Register
from firmware_bridge.simulated.serial_line import SerialSimulator
from firmware_bridge.simulated.simulator import Scene
from firmware_bridge.simulated.tcp_line import served

REQUEST_BYTES = 8
READ_COILS = 1
WRITE_COIL = 5


def with_crc(body: bytes) -> bytes:
    """Append the Modbus CRC."""
    crc = 0xFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return body + crc.to_bytes(2, "little")


class SimulatedModbus(SerialSimulator):
    device: Modbus

    @classmethod
    @contextmanager
    def open(cls, scenes: Sequence[Scene]) -> Iterator[Any]:
        units = [(scene, cls(scene.device, scene.values)) for scene in scenes]

        def reply(unit_id: int, *request: int) -> bytes:
            asked = (unit for scene, unit in units if scene.plugged() and unit.device.unit_id == unit_id)
            return b"".join(unit._reply(*request) for unit in asked)

        device = units[0][1].device
        with served(reply, device.reply_s()) if device.host else super().open(scenes) as transport:
            yield transport

    def reset(self) -> None:
        self.coils: dict[int, bool] = {}
        self._heard = b""

    def hear(self, data: bytes) -> bytes:
        request = self._heard = (self._heard + data)[-REQUEST_BYTES:]
        is_whole = len(request) == REQUEST_BYTES and request == with_crc(request[:6])
        if not is_whole or request[0] != self.device.unit_id:
            return b""
        function, address, argument = struct.unpack(">BHH", request[1:6])
        reply = with_crc(request[:1] + self._reply(function, address, argument))
        return request + reply if self.device.echo else reply

    def _reply(self, function: int, address: int, argument: int) -> bytes:
        if function == WRITE_COIL:
            self.coils[address] = argument == 0xFF00
            return struct.pack(">BHH", function, address, argument)
        if function == READ_COILS:
            coils = [self.coils.get(address + offset, False) for offset in range(argument)]
            return _bits_reply(function, coils)
        words = {}
        values = self.values()
        for status in self.device.status:
            words[FUNCTIONS[status.table], status.address] = (status.ok_values or [0])[0]
        for field, register in self.device.registers.items():
            for offset, word in enumerate(_words(register, values.get(field, register.offset))):
                words[FUNCTIONS[register.table], register.address + offset] = word
        wanted = [(function, address + offset) for offset in range(argument)]
        if not all(key in words for key in wanted):
            return bytes([function | 0x80, 2])  # illegal data address
        if function == FUNCTIONS["discrete"]:
            return _bits_reply(function, [words[key] for key in wanted])
        return struct.pack(f">BB{argument}H", function, 2 * argument, *map(words.get, wanted))


def _bits_reply(function: int, bits: Sequence[int]) -> bytes:
    size = (len(bits) + 7) // 8
    packed = sum(bit << place for place, bit in enumerate(bits))
    return bytes([function, size]) + packed.to_bytes(size, "little")


def _words(register: Register, value: float) -> tuple[int, ...]:
    if not register.type:
        return (int(bool(value) != bool(register.invert)),)
    raw = (value - register.offset) / register.scale
    bits = 16 * register.size()
    if register.type != "float32":
        lowest = 0 if register.type.startswith("u") else -(1 << bits - 1)
        raw = round(min(max(raw, lowest), lowest + (1 << bits) - 1))
    data = struct.pack(FORMATS[register.type], raw)
    if register.order:
        data = bytes(data["ABCD".index(letter)] for letter in register.order)
    return struct.unpack(f">{register.size()}H", data)
