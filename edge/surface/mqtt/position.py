"""The last event that the broker acknowledged, kept across restarts."""

from pathlib import Path

import msgspec
from msgspec import Struct

from edge.files import write_atomically

VERSION = 1


class Position(Struct, frozen=True):
    journal: str = ""
    seq: int = 0
    time: float = 0  # of that event; a journal restored from a backup gives its seq to another


class Saved(Struct):
    version: int
    destination: str
    position: Position


def position_path(state_dir: Path, simulated: bool) -> Path:
    return state_dir / ("mqtt-position-simulated.json" if simulated else "mqtt-position.json")


def load_position(path: Path, destination: str) -> Position:
    """In any doubt it is the beginning: a duplicate can be dropped, and a gap cannot be filled."""
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=Saved)
    except (OSError, ValueError, msgspec.DecodeError):
        return Position()
    return saved.position if (saved.version, saved.destination) == (VERSION, destination) else Position()


def save_position(path: Path, destination: str, position: Position) -> None:
    write_atomically({path: msgspec.json.encode(Saved(VERSION, destination, position))})
