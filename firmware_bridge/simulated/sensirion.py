"""What the simulated Sensirion chips share."""

from firmware_bridge.simulated.i2c_bus import I2cSimulator, no_acknowledge


def checked_word(value: float) -> bytes:
    """Return a clipped word and its CRC, which is found by long division."""
    word = round(max(0, min(0xFFFF, value)))
    remainder = (word ^ 0xFF00) << 8
    while remainder > 0xFF:
        remainder ^= 0x131 << remainder.bit_length() - 9
    return (word << 8 | remainder).to_bytes(3, "big")


class SimulatedSensirion(I2cSimulator):
    """A chip whose `write` leaves a reply in `_reply`, which can be read once."""

    _reply = b""

    def read(self, length: int) -> bytes:
        reply = self._reply
        self._reply = b""
        if not reply:
            raise no_acknowledge()
        return reply[:length]

    def _climate(self, driest: float = 0, wettest: float = 100) -> bytes:
        air = {"temperature": 21.5, "humidity": 60} | self.values()
        temperature = (air["temperature"] + 45) / 175
        humidity = (air["humidity"] - driest) / (wettest - driest)
        return checked_word(temperature * 0xFFFF) + checked_word(humidity * 0xFFFF)
