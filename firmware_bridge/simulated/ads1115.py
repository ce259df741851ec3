"""A simulated ADS1115."""

from firmware_bridge.drivers.ads1115 import Ads1115, Pin
from firmware_bridge.protocols.analog import rescale
from firmware_bridge.simulated.i2c_bus import I2cSimulator

RANGES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)
PIN_PAIRS = ((0, 1), (0, 3), (1, 3), (2, 3), (0, None), (1, None), (2, None), (3, None))


class SimulatedAds1115(I2cSimulator):
    device: Ads1115
    pointer = 0

    def reset(self) -> None:
        self._registers = [0x0000, 0x8583, 0x8000, 0x7FFF]

    def read(self, length: int) -> bytes:
        return self._registers[self.pointer].to_bytes(2, "big")[:length]

    def write(self, data: bytes) -> None:
        self.pointer = data[0] & 3
        if len(data) == 3:
            word = self._registers[self.pointer] = int.from_bytes(data[1:], "big")
            if self.pointer == 1:
                self._registers[1] |= 0x8000  # idle: the conversion takes no time here
                if word & 0x8000:
                    self._registers[0] = self._convert(word) & 0xFFFF

    def pin_volts(self) -> dict[int, float]:
        """Return the voltage on each pin that has a transmitter."""
        inputs = self.device.inputs
        return {inputs[field].pin: _volts(inputs[field], value) for field, value in self.values().items()}

    def _convert(self, config: int) -> int:
        pins = self.pin_volts()
        plus, minus = PIN_PAIRS[config >> 12 & 7]
        volts = pins.get(plus, 0.0) - (0.0 if minus is None else pins.get(minus, 0.0))
        return round(max(-0x8000, min(0x7FFF, volts / RANGES_V[config >> 9 & 7] * 32768)))


def _volts(pin: Pin, reading: float) -> float:
    """Return what a transmitter gives for a reading. It stops short of its upper fault level."""
    signal = rescale(reading, pin.span, pin.signal) if pin.signal and pin.span else reading
    if pin.valid and pin.fault:
        signal = min(signal, (pin.valid[1] + pin.fault[1]) / 2)
    return signal * pin.volts_per_signal
