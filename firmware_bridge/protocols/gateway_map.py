"""The registers by which one gateway reads another: a directory of channels, and a record for each.

docs/mine.md has the layout. Both gateways use this file, and they may run different releases.
"""

import math
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from firmware_bridge.readings import Quality, Reading, Source, SuspectReading

VERSION = 1
UNIT = 1  # the Modbus unit id of every gateway's server
RECORDS = 8000  # past the registers of the most channels that a gateway may have
DIRECTORY = 20_000
RECORD = struct.Struct(">IHHfd")
RECORD_SIZE = RECORD.size // 2

# None is 0, which is what a PLC's memory holds before it has read anything.
QUALITY_CODES = {
    Quality.GOOD: 1,
    Quality.MISSING: 2,
    Quality.INVALID: 3,
    Quality.CORRUPT: 4,
    Quality.STALE: 5,
    Quality.OFFLINE: 6,
    Quality.WARMING: 7,
    Quality.UNDER_RANGE: 8,
    Quality.OVER_RANGE: 9,
    Quality.SENSOR_FAULT: 10,
    Quality.INHIBITED: 11,
    Quality.NOT_COMPUTABLE: 12,
    Quality.IMPLAUSIBLE: 13,
    Quality.OTHER_SENDER: 14,
}
QUALITIES = {code: quality for quality, code in QUALITY_CODES.items()}


class Directory(msgspec.Struct, frozen=True):
    """A gateway's name, and its channels in the order of their records."""

    version: int
    gateway: str | None
    channels: Sequence[Source]

    def words(self) -> list[int]:
        """Return its registers: their count, and then JSON."""
        text = msgspec.json.encode(self)
        words = to_words(text + b" " * (len(text) % 2))
        return [len(words), *words]


class Record(NamedTuple):
    """One channel's latest reading."""

    checksum: int  # of the directory, so that no reading is taken for another channel's
    quality: int
    simulated: int
    age_s: float
    number: float  # NaN if there is none. A bad reading may have one

    def words(self) -> list[int]:
        return to_words(RECORD.pack(*self))

    def reading(self) -> Reading | SuspectReading:
        """Return what the record stands for, in its own channel's unit."""
        quality = QUALITIES.get(self.quality, Quality.INVALID)
        has_number = math.isfinite(self.number)
        if quality is Quality.GOOD:
            return self.number if has_number and 0 <= self.age_s < math.inf else Quality.INVALID
        # Test gas must raise nothing. Past the top of one range is past the top of any.
        if not has_number or quality in (Quality.INHIBITED, Quality.OVER_RANGE):
            return quality
        return SuspectReading(quality, self.number)


def checksum(directory: Sequence[int]) -> int:
    """Return the checksum of a directory's registers."""
    return zlib.crc32(to_bytes(directory))


def read_directory(words: Sequence[int]) -> Directory:
    """Decode a directory's registers. Raises ValueError if they are no directory of this version."""
    try:
        directory = msgspec.json.decode(to_bytes(words[1:]), type=Directory)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(error) from None
    if directory.version != VERSION:
        raise ValueError(f"it has version {directory.version}")
    return directory


def read_records(words: Sequence[int]) -> list[Record]:
    return [Record(*fields) for fields in RECORD.iter_unpack(to_bytes(words))]


def to_words(data: bytes) -> list[int]:
    return list(struct.unpack(f">{len(data) // 2}H", data))


def to_bytes(words: Sequence[int]) -> bytes:
    return struct.pack(f">{len(words)}H", *words)
