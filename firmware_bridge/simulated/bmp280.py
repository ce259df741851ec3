"""A simulated BMP280. Its calibration has no curvature, so that its raw values are easy to work out."""

import struct

from firmware_bridge.simulated.i2c_bus import I2cSimulator

# Registers.
CALIBRATION = 0x88
CHIP_ID = 0xD0
CONTROL = 0xF4
PRESSURE = 0xF7
TEMPERATURE = 0xFA
RESET_COMMAND = b"\xe0\xb6"
# Calibration words, by their names in the data sheet.
T1 = 27_504
T2 = 26_435
P1 = 36_477


class SimulatedBmp280(I2cSimulator):
    pointer = 0

    def reset(self) -> None:
        self.registers = bytearray(256)
        self.registers[CALIBRATION : CALIBRATION + 8] = struct.pack("<HhhH", T1, T2, 0, P1)
        self.registers[CHIP_ID] = 0x58
        self.registers[PRESSURE] = self.registers[TEMPERATURE] = 0x80

    def read(self, length: int) -> bytes:
        return bytes(self.registers[self.pointer : self.pointer + length])

    def write(self, data: bytes) -> None:
        self.pointer = data[0]
        if data == RESET_COMMAND:
            self.reset()
        elif self.pointer == CONTROL and len(data) == 2:
            self.registers[CONTROL] = data[1] & 0xFC  # asleep again: the conversion takes no time here
            if data[1] & 3:
                self._convert()

    def _convert(self) -> None:
        """Store the raw values that the data sheet's compensation turns back into this air."""
        air = {"pressure": 1013, "temperature": 21.5} | self.values()
        self.registers[PRESSURE : PRESSURE + 3] = _twenty_bits(2**20 - air["pressure"] * 100 * P1 / 6250)
        self.registers[TEMPERATURE : TEMPERATURE + 3] = _twenty_bits(
            16 * T1 + air["temperature"] * 5120 * 2**14 / T2
        )


def _twenty_bits(raw: float) -> bytes:
    return (round(max(0, min(0xFFFFF, raw))) << 4).to_bytes(3, "big")
