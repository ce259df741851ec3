"""alarms.json: what must outlive a restart. docs/model-format.md has its layout.

It is written in place, so that saving an alarm needs no free space. It holds the state twice, so that a
power cut can tear only one copy.
"""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from edge.config.gateway import Config
from edge.daemon import alarms_version1
from edge.files import write_atomically
from edge.limited import MB, BadFile, Versioned, decode_json, read_limited
from edge.monitor.memory import Memory, SavedAlert

PAGE_BYTES = 4096
MAX_STATE_BYTES = 32 * MB  # the largest config reserves 21 MB
UNDECODABLE = (ValueError, msgspec.DecodeError)


class SavedBoard(Struct, frozen=True):
    """Relays that may be energised, for `edge-daemon release`. The config may have been edited by then."""

    name: str
    settings: dict[str, Any]
    relays: list[int]  # trips first
    heartbeats: list[int]


class SavedState(Struct, frozen=True):
    serial: Annotated[int, Meta(ge=0, le=1 << 62)]  # rises with each change, and at each start
    memory: Memory
    boards: list[SavedBoard] = []


class Copy(Struct):
    version: Literal[2]
    crc32: int
    state: msgspec.Raw


def boards_of(config: Config) -> list[SavedBoard]:
    boards: dict[str, SavedBoard] = {}
    for output in sorted(config.outputs.values(), key=lambda output: output.role != "trip"):
        name = output.device
        board = boards.setdefault(name, SavedBoard(name, config.settings.devices[name], [], []))
        (board.heartbeats if output.role == "heartbeat" else board.relays).append(output.relay)
    return list(boards.values())


def encode(state: SavedState) -> bytes:
    body = msgspec.json.encode(state)
    return msgspec.json.encode(Copy(2, zlib.crc32(body), msgspec.Raw(body)))


def decode(data: bytes) -> SavedState | None:
    """Return the state in one copy, if it is whole."""
    with suppress(*UNDECODABLE):
        copy = decode_json(data, Copy)
        if copy.crc32 == zlib.crc32(copy.state):
            return decode_json(bytes(copy.state), SavedState)
    return None


class AlarmsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""  # why `read` found no state
        self._mark = path.with_suffix(".unsaved")
        self._copy_bytes = 0  # none, until the file is known to have two copies of one size

    def read(self) -> SavedState | None:
        """Return the newest whole state, or None if there is none. Raises OSError if there is no file to read."""
        try:
            data = read_limited(self.path, MAX_STATE_BYTES)
        except BadFile as error:
            self.problem = error.problem
            return None
        half = len(data) // 2
        if copies := [state for part in (data[:half], data[half:]) if (state := decode(part))]:
            self._copy_bytes = half
            return max(copies, key=lambda state: state.serial)
        with suppress(*UNDECODABLE):
            return SavedState(0, Memory([SavedAlert(alert) for alert in alarms_version1.decode(data)]))
        self.problem = _problem(data)
        return None

    def keep_as_evidence(self) -> None:
        """Give it a second name. It is not moved: until the fault is saved, a restart must still find it bad."""
        with suppress(OSError):
            self.path.with_suffix(f".unreadable-{time.time_ns()}").hardlink_to(self.path)

    def is_marked_unsaved(self) -> bool:
        return os.path.lexists(self._mark)

    def write(self, state: SavedState, reserve_bytes: int) -> None:
        """It is on the disk when this returns. If it fails, the old file is marked as out of date."""
        try:
            self._write(encode(state), reserve_bytes)
        except OSError:
            with suppress(OSError):
                self._mark.touch()  # an empty file takes no space
            raise
        if self.is_marked_unsaved():
            self._mark.unlink()

    def _write(self, data: bytes, reserve_bytes: int) -> None:
        fits = (
            len(data) < self._copy_bytes
            and self.path.exists()
            and self.path.stat().st_size == 2 * self._copy_bytes
        )
        if fits:
            self._overwrite(data)
        if not fits or self._copy_bytes < reserve_bytes:
            try:
                self._create(data, -(-max(reserve_bytes, 2 * len(data)) // PAGE_BYTES) * PAGE_BYTES)
            except OSError:
                if not fits:  # or else it is saved, and only the reserve must wait
                    raise

    def _overwrite(self, data: bytes) -> None:
        copy, descriptor = _padded(data, self._copy_bytes), os.open(self.path, os.O_WRONLY)
        try:
            for offset in (0, len(copy)):
                written = 0
                while written < len(copy):
                    written += os.pwrite(descriptor, copy[written:], offset + written)
                os.fdatasync(descriptor)
        finally:
            os.close(descriptor)

    def _create(self, data: bytes, copy_bytes: int) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically({self.path: 2 * _padded(data, copy_bytes)})
        self._copy_bytes = copy_bytes


def _problem(data: bytes) -> str:
    """Say what is wrong with a file that has no whole copy."""
    try:
        version = decode_json(data.partition(b"\n")[0], Versioned).version
    except msgspec.DecodeError as error:
        return str(error)
    return "it is damaged" if version in (1, 2) else f"this Firedamp does not know its version, {version}"


def _padded(data: bytes, size: int) -> bytes:
    return data.ljust(size - 1) + b"\n"
