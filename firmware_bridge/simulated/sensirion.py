"""What the simulated Sensirion chips share."""

from firmware_bridge.device import Values
from firmware_bridge.simulated.i2c_bus import no_acknowledge


def checked_word(value: float) -> bytes:
    """A clipped word and its CRC, found by long division."""
    word = round(max(0, min(0xFFFF, value)))
    remainder = (word ^ 0xFF00) << 8
    while remainder > 0xFF:
        remainder ^= 0x131 << remainder.bit_length() - 9
    return (word << 8 | remainder).to_bytes(3, "big")


class SimulatedSensirion:
    def __init__(self, values: Values) -> None:
        self._values, self._reply = values, b""

    def read(self, length: int) -> bytes:
        reply, self._reply = self._reply, b""
        if not reply:
            raise no_acknowledge()
        return reply[:length]

    def _climate(self, driest: float = 0, wettest: float = 100) -> bytes:
        air = {"temperature": 21.5, "humidity": 60} | self._values()
        warmth, wetness = (air["temperature"] + 45) / 175, (air["humidity"] - driest) / (wettest - driest)
        return checked_word(warmth * 0xFFFF) + checked_word(wetness * 0xFFFF)
