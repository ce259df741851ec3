"""A simulated sensor node."""

import itertools
import struct
from binascii import crc32
from collections.abc import Sequence

from firmware_bridge.device import Values
from firmware_bridge.serial_device import SerialSimulator

_boots = itertools.count(1)


def node_frame(node_id: int, boot: int, sequence: int, channels: Sequence[tuple[int, float]]) -> bytes:
    """Each channel is a status and a value."""
    body = struct.pack("<4BHIB", 0xA5, 0x5A, 1, node_id, boot, sequence, len(channels))
    body += b"".join(struct.pack("<Bf", *channel) for channel in channels)
    return body + struct.pack("<I", crc32(body))


class SimulatedNode(SerialSimulator):
    def __init__(self, node_id: int, names: Sequence[str], values: Values) -> None:
        self._node_id, self._names, self._values = node_id, names, values
        self._boot, self._sequence = next(_boots) % 2**16, itertools.count()

    def speak(self) -> bytes:
        values = self._values()
        channels = [(1, values[name]) if name in values else (0, 0.0) for name in self._names]
        return node_frame(self._node_id, self._boot, next(self._sequence), channels)
