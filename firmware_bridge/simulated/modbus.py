"""A simulated Modbus RTU unit, with the register map of its config."""

import struct

from firmware_bridge.device import Values
from firmware_bridge.drivers.modbus import Modbus
from firmware_bridge.protocols.modbus_map import FORMATS, FUNCTIONS, Register
from firmware_bridge.serial_device import SerialSimulator

REQUEST_BYTES = 8
READ_COILS, WRITE_COIL = 1, 5


def with_crc(body: bytes) -> bytes:
    crc = 0xFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return body + crc.to_bytes(2, "little")


class SimulatedModbus(SerialSimulator):
    def __init__(self, device: Modbus, values: Values) -> None:
        self.coils: dict[int, bool] = {}
        self._device, self._values, self._heard = device, values, b""
        self._echoes = device.echo

    def hear(self, data: bytes) -> bytes:
        request = self._heard = (self._heard + data)[-REQUEST_BYTES:]
        if (
            len(request) < REQUEST_BYTES
            or request != with_crc(request[:6])
            or request[0] != self._device.unit_id
        ):
            return b""
        return request * self._echoes + with_crc(
            request[:1] + self._reply(*struct.unpack(">BHH", request[1:6]))
        )

    def _reply(self, function: int, address: int, argument: int) -> bytes:
        if function == WRITE_COIL:
            self.coils[address] = argument == 0xFF00
            return struct.pack(">BHH", function, address, argument)
        if function == READ_COILS:
            bits = sum(self.coils.get(address + offset, False) << offset for offset in range(argument))
            size = (argument + 7) // 8
            return bytes([function, size]) + bits.to_bytes(size, "little")
        words, values = {}, self._values()
        for status in self._device.status:
            words[FUNCTIONS[status.table], status.address] = (status.ok_values or [0])[0]
        for field, register in self._device.registers.items():
            for offset, word in enumerate(_words(register, values.get(field, register.offset))):
                words[FUNCTIONS[register.table], register.address + offset] = word
        wanted = [(function, address + offset) for offset in range(argument)]
        if not all(key in words for key in wanted):
            return bytes([function | 0x80, 2])  # illegal data address
        return struct.pack(f">BB{argument}H", function, 2 * argument, *map(words.get, wanted))


def _words(register: Register, value: float) -> tuple[int, ...]:
    raw, bits = (value - register.offset) / register.scale, 16 * register.size()
    if register.type != "float32":
        lowest = 0 if register.type.startswith("u") else -(1 << bits - 1)
        raw = round(min(max(raw, lowest), lowest + (1 << bits) - 1))
    data = struct.pack(FORMATS[register.type], raw)
    data = bytes(data["ABCD".index(letter)] for letter in register.order) if register.order else data
    return struct.unpack(f">{register.size()}H", data)
