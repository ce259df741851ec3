"""A simulated PCF8574: one byte of pins, all high at power-on."""

from firmware_bridge.simulated.i2c_bus import I2cSimulator


class SimulatedPcf8574(I2cSimulator):
    def reset(self) -> None:
        self.pins = 0xFF

    def write(self, data: bytes) -> None:
        self.pins = data[-1]

    def read(self, length: int) -> bytes:
        return bytes([self.pins] * length)
