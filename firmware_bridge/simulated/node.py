"""A simulated sensor node."""

import itertools
import struct
from binascii import crc32
from collections.abc import Sequence

from firmware_bridge.drivers.node import Node
from firmware_bridge.simulated.serial_line import SerialSimulator

_boots = itertools.count(1)


def node_frame(node_id: int, boot: int, sequence: int, channels: Sequence[tuple[int, float]]) -> bytes:
    """Make a frame. Each channel is a status and a value."""
    body = struct.pack("<4BHIB", 0xA5, 0x5A, 1, node_id, boot, sequence, len(channels))
    body += b"".join(struct.pack("<Bf", *channel) for channel in channels)
    return body + struct.pack("<I", crc32(body))


class SimulatedNode(SerialSimulator):
    device: Node

    def reset(self) -> None:
        self._boot = next(_boots) % 2**16
        self._sequence = itertools.count()

    def speak(self) -> bytes:
        values = self.values()
        channels = [(1, values[name]) if name in values else (0, 0.0) for name in self.device.names]
        return node_frame(self.device.node_id, self._boot, next(self._sequence), channels)
