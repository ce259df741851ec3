"""What must outlive a restart: alarms.json, and its spare copy. docs/reference/files.md has the layout.

The file is written in place, so that saving an alarm needs no free space. It holds the state twice, so that a
power cut can tear only one copy.
"""

import math
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from edge.config.gateway import Config
from edge.config.signature import digest
from edge.daemon.storage import alarms_version1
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
    """All that one run leaves for the next."""

    serial: Annotated[int, Meta(ge=0, le=1 << 62)]  # rises with each change, and at each start
    memory: Memory
    boards: list[SavedBoard] = []


class Copy(Struct):
    """One copy of the state, as it is stored. The checksum covers the bytes of `state`."""

    version: Literal[2]
    crc32: int
    state: msgspec.Raw


def boards_of(config: Config) -> list[SavedBoard]:
    """Return the relay boards that the outputs of this config use."""
    boards: dict[str, SavedBoard] = {}
    for output in sorted(config.outputs.values(), key=lambda output: output.role != "trip"):
        name = output.device
        board = boards.setdefault(name, SavedBoard(name, config.settings.devices[name], [], []))
        if output.role == "heartbeat":
            board.heartbeats.append(output.relay)
        else:
            board.relays.append(output.relay)
    return list(boards.values())


def encode(state: SavedState) -> bytes:
    """Return one copy of the state, with its version and checksum."""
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
    """Reads and writes alarms.json."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.problem = ""  # why `read` found no state
        self._unsaved_flag = path.with_suffix(".unsaved")
        self._copy_bytes = 0  # none, until the file is known to have two copies of one size

    def read(self) -> SavedState | None:
        """Return the newest whole state, or None if there is none. Raises OSError if there is no file to read."""
        try:
            data = read_limited(self.path, MAX_STATE_BYTES)
        except BadFile as error:
            self.problem = error.problem
            return None
        half = len(data) // 2
        copies = [state for state in (decode(data[:half]), decode(data[half:])) if state]
        if copies:
            self._copy_bytes = half
            return max(copies, key=lambda state: state.serial)
        with suppress(*UNDECODABLE):
            alerts = [SavedAlert(alert) for alert in alarms_version1.decode(data)]
            return SavedState(0, Memory(alerts))
        self.problem = _problem(data)
        return None

    def keep_as_evidence(self) -> None:
        """Give an unreadable file a second name.

        It is not moved: until the fault is saved, a restart must still find it bad.
        """
        with suppress(OSError):
            self.path.with_suffix(f".unreadable-{time.time_ns()}").hardlink_to(self.path)

    def is_marked_unsaved(self) -> bool:
        """Say whether a write has failed since the last good one, in this run or an earlier one."""
        return os.path.lexists(self._unsaved_flag)

    def write(self, state: SavedState, reserve_bytes: int) -> None:
        """Put the state on the disk, and keep at least `reserve_bytes` of room for each copy.

        If that fails, it marks the old file as out of date and raises OSError.
        """
        try:
            self._write(encode(state), reserve_bytes)
        except OSError:
            with suppress(OSError):
                self._unsaved_flag.touch()  # an empty file takes no space
            raise
        if self.is_marked_unsaved():
            self._unsaved_flag.unlink()

    def _write(self, data: bytes, reserve_bytes: int) -> None:
        fits = (
            len(data) < self._copy_bytes
            and self.path.exists()
            and self.path.stat().st_size == 2 * self._copy_bytes
        )
        if fits:
            self._overwrite(data)
        if not fits or self._copy_bytes < reserve_bytes:
            pages = math.ceil(max(reserve_bytes, 2 * len(data)) / PAGE_BYTES)
            try:
                self._create(data, pages * PAGE_BYTES)
            except OSError:
                if not fits:  # or else it is saved, and only the reserve must wait
                    raise

    def _overwrite(self, data: bytes) -> None:
        copy = _padded(data, self._copy_bytes)
        descriptor = os.open(self.path, os.O_WRONLY)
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


class SpareState:
    """A copy of the state in memory, under /run. It outlives the daemon when the card has hung or gone read-only.

    There is none unless systemd gives the service a RuntimeDirectory.
    """

    def __init__(self, state_file: Path) -> None:
        folder = os.environ.get("RUNTIME_DIRECTORY", "").partition(":")[0]
        # Only the folder is resolved, so that a link in the file's place does not hide its spare.
        place = Path(os.path.realpath(state_file.parent), state_file.name)
        self._path = Path(folder, f"alarms-{digest(str(place))}.json") if folder else None

    def read(self) -> SavedState | None:
        """Return the state, or None if there is no whole copy."""
        if self._path:
            with suppress(OSError, BadFile):
                return decode(read_limited(self._path, MAX_STATE_BYTES))
        return None

    def write(self, state: SavedState) -> None:
        """Replace the copy, if that is possible. It touches no disk, so the deciding loop may call it."""
        if self._path:
            with suppress(OSError):
                write_atomically({self._path: encode(state)})
