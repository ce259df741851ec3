"""The data of Sensirion's I²C chips: 16-bit words, each followed by its CRC."""

from firmware_bridge.readings import Field, Reading, within

HUMIDITY = Field("%")  # with no top, since 100 is saturated air and not a clipped reading


def crc(data: bytes) -> int:
    """Return Sensirion's CRC-8 of the bytes."""
    remainder = 0xFF
    for byte in data:
        remainder ^= byte
        for _ in range(8):
            remainder = remainder << 1 ^ (0x131 if remainder & 0x80 else 0)
    return remainder


def encode_word(word: int) -> bytes:
    """Return a word's two bytes and their CRC."""
    data = word.to_bytes(2, "big")
    return data + bytes([crc(data)])


def decode_words(data: bytes, count: int) -> list[int] | None:
    """Return the words, or None if any CRC is wrong, since noise passes one CRC in 256."""
    words = [int.from_bytes(data[at : at + 2], "big") for at in range(0, 3 * count, 3)]
    return words if b"".join(map(encode_word, words)) == data else None


def temperature(word: int, top: float) -> Reading:
    """Return the temperature in °C."""
    return within(round(-45 + 175 * word / 65535, 2), -40, top)


def humidity(word: int, offset: float = 0, span: float = 100) -> float:
    """Return the relative humidity, cut to what air can hold."""
    return min(max(round(offset + span * word / 65535, 2), 0.0), 100.0)
