"""Reading version 1 of alarms.json, which named each cause with a string."""

import zlib
from typing import Literal

import msgspec

from edge.limited import decode_json
from edge.monitor.causes import Alert, Cause, Source


class StoredAlert(msgspec.Struct):
    """An alert of version 1. The checksum covers these fields as they are encoded again, so they must never change."""

    key: str
    level: Literal["warning", "fault", "alarm"]
    reason: str
    channels: tuple[str, ...] = ()
    latching: bool = False


class StoredFile(msgspec.Struct):
    version: Literal[1]
    alerts: list[StoredAlert]
    crc32: int


def decode(data: bytes) -> list[Alert]:
    """Return the alerts in a file. Raises ValueError if it is not a whole file of version 1."""
    stored = decode_json(data, StoredFile)
    if stored.crc32 != zlib.crc32(msgspec.json.encode(stored.alerts)):
        raise ValueError("its checksum is wrong")
    return [
        Alert(
            _cause(old.key),
            old.level,
            old.reason,
            old.channels,
            old.latching,
            cuts=old.level == "alarm" or old.key == "saved_state",
        )
        for old in stored.alerts
    ]


def _cause(key: str) -> Cause:
    match key.split(":", 4):
        case ["channel", name, side, level]:
            return Cause(Source.LIMIT, f"{side}_{level}", name)
        case ["channel", name, kind]:
            return Cause(Source.SENSOR, kind, name)
        case ["model" | "forecast" as source, kind]:
            return Cause(Source(source), kind)
    return Cause(Source.GATEWAY, key.replace(":", "_"))
