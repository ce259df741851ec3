"""Alarms on disk, so that a restart clears none."""

import time
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.daemon import alarms_version1
from edge.monitor.causes import Alert, Cause, Source

VERSION = 2


class Saved(msgspec.Struct):
    version: int
    alerts: list[Alert]
    crc32: int


def encode(alerts: list[Alert]) -> bytes:
    return msgspec.json.encode(Saved(VERSION, alerts, zlib.crc32(msgspec.json.encode(alerts))))


def restore(path: Path, journal: Path) -> list[Alert]:
    """A lost or unreadable file may have held an alarm, so it gives a fault that only a person can clear."""
    try:
        with suppress(ValueError, msgspec.DecodeError):
            return alarms_version1.decode(path.read_bytes())
        saved = msgspec.json.decode(path.read_bytes(), type=Saved)
        if saved.version == VERSION and saved.crc32 == zlib.crc32(msgspec.json.encode(saved.alerts)):
            return saved.alerts
    except (FileNotFoundError, NotADirectoryError):
        if not journal.exists():  # a first start, since the alarms are always written before it
            return []
    except (OSError, ValueError, msgspec.DecodeError):
        pass
    # A second name, not a move: until the fault itself is saved, a restart must still find the bad file.
    with suppress(OSError):
        path.with_suffix(f".unreadable-{time.time_ns()}").hardlink_to(path)
    reason = f"the saved alarms in {path.name} could not be read; check the air"
    return [Alert(Cause(Source.GATEWAY, "saved_state"), "fault", reason, latching=True, cuts=True)]
