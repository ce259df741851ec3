"""A simulated PCF8574: one byte of pins, all high at power-on."""


class SimulatedPcf8574:
    def __init__(self) -> None:
        self.pins = 0xFF

    def write(self, data: bytes) -> None:
        self.pins = data[-1]

    def read(self, length: int) -> bytes:
        return bytes([self.pins] * length)
