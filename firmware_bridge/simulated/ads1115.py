"""A simulated ADS1115."""

from collections.abc import Callable

RANGES_V = (6.144, 4.096, 2.048, 1.024, 0.512, 0.256, 0.256, 0.256)
PIN_PAIRS = ((0, 1), (0, 3), (1, 3), (2, 3), (0, None), (1, None), (2, None), (3, None))


class SimulatedAds1115:
    def __init__(self, volts: Callable[[], dict[int, float]]) -> None:
        self._volts, self.pointer = volts, 0
        self.reset()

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

    def _convert(self, config: int) -> int:
        pins = self._volts()
        plus, minus = PIN_PAIRS[config >> 12 & 7]
        volts = pins.get(plus, 0.0) - (0.0 if minus is None else pins.get(minus, 0.0))
        return round(max(-0x8000, min(0x7FFF, volts / RANGES_V[config >> 9 & 7] * 32768)))
