"""The sensor node's frame, as node_firmware/firedamp_node.c writes it."""

import math
import struct
import zlib
from typing import NamedTuple

from firmware_bridge.readings import Quality, Reading

START = b"\xa5\x5a\x01"  # two sync bytes and the version
HEADER = struct.Struct("<3xBHIB")  # node id, boot number, sequence number, channel count
CHANNEL = struct.Struct("<Bf")
CRC_BYTES = 4
MAX_CHANNELS = 32

STATUS_GOOD = 1  # not 0, so that a channel that the firmware forgot is not clean air
STATUSES = {0: Quality.MISSING, 2: Quality.WARMING, 4: Quality.UNDER_RANGE, 5: Quality.OVER_RANGE}


class NodeFrame(NamedTuple):
    node_id: int
    boot: int
    sequence: int
    readings: list[Reading]
    raw: bytes


def _decode(raw: bytes) -> NodeFrame:
    node_id, boot, sequence, _ = HEADER.unpack_from(raw)
    readings = [_reading(*channel) for channel in CHANNEL.iter_unpack(raw[HEADER.size : -CRC_BYTES])]
    return NodeFrame(node_id, boot, sequence, readings, raw)


def _reading(status: int, value: float) -> Reading:
    if status != STATUS_GOOD:
        return STATUSES.get(status, Quality.SENSOR_FAULT)
    # As a 32-bit float, 0.7 is 0.69999999 and would stay under a limit of 0.7.
    return float(f"{value:.7g}") if math.isfinite(value) else Quality.INVALID


class NodeFrameFinder:
    """Finds frames in a stream of bytes."""

    def __init__(self) -> None:
        self._pending = b""

    def feed(self, data: bytes) -> tuple[list[NodeFrame], bytes]:
        """Return the frames that `data` completes, and the bytes discarded. No data means a quiet port."""
        if not data:
            cut = self._pending
            self._pending = b""
            return [], cut
        stream = self._pending + data
        frames = []
        discarded = b""
        used = 0  # where the last frame ended
        keep = len(stream)  # where the first unfinished one starts
        at = stream.find(START[:1])
        while at >= 0:
            header = stream[at : at + HEADER.size]
            count = header[-1] if len(header) == HEADER.size else 0
            end = at + HEADER.size + count * CHANNEL.size + CRC_BYTES
            if START.startswith(header[: len(START)]) and count <= MAX_CHANNELS:
                if end > len(stream):
                    keep = min(keep, at)  # but look on, or a damaged count would delay the next frames
                elif _has_crc(stream[at:end]):
                    frames.append(_decode(stream[at:end]))
                    discarded += stream[used:at]
                    used = end
                    keep = len(stream)
            at = stream.find(START[:1], max(at + 1, used))
        self._pending = stream[keep:]
        return frames, discarded + stream[used:keep]


def _has_crc(raw: bytes) -> bool:
    return zlib.crc32(raw[:-CRC_BYTES]) == int.from_bytes(raw[-CRC_BYTES:], "little")
