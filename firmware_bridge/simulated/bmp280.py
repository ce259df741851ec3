"""A simulated BMP280. Its calibration has no curvature, so that its raw values are easy to work out."""

import struct

from firmware_bridge.simulated.i2c_bus import I2cSimulator

T1 = 27_504
T2 = 26_435
P1 = 36_477


class SimulatedBmp280(I2cSimulator):
    pointer = 0

    def reset(self) -> None:
        self.registers = bytearray(256)
        self.registers[0x88:0x90] = struct.pack("<HhhH", T1, T2, 0, P1)
        self.registers[0xD0] = 0x58
        self.registers[0xF7] = self.registers[0xFA] = 0x80

    def read(self, length: int) -> bytes:
        return bytes(self.registers[self.pointer : self.pointer + length])

    def write(self, data: bytes) -> None:
        self.pointer = data[0]
        if data == b"\xe0\xb6":
            self.reset()
        elif self.pointer == 0xF4 and len(data) == 2:
            self.registers[0xF4] = data[1] & 0xFC  # asleep again: the conversion takes no time here
            if data[1] & 3:
                self._convert()

    def _convert(self) -> None:
        air = {"pressure": 1013, "temperature": 21.5} | self.values()
        self.registers[0xF7:0xFA] = _twenty_bits(2**20 - air["pressure"] * 100 * P1 / 6250)
        self.registers[0xFA:0xFD] = _twenty_bits(16 * T1 + air["temperature"] * 5120 * 2**14 / T2)


def _twenty_bits(raw: float) -> bytes:
    return (round(max(0, min(0xFFFFF, raw))) << 4).to_bytes(3, "big")
