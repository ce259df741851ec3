"""How far the events have been delivered, kept across restarts."""

from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from edge.limited import KB, BadFile
from edge.state import StateFile

VERSION = 1
MAX_POSITION_BYTES = 4 * KB


class Position(Struct, frozen=True):
    journal: str = ""
    seq: Annotated[int, Meta(ge=0, le=1 << 62)] = 0
    time: float = 0  # of that event; a journal restored from a backup gives its seq to another


class Progress(NamedTuple):
    delivered: Position = Position()  # the broker is known to have taken every event up to here
    sent: Position = Position()  # further on, if an MQTT 3.1.1 broker did not echo some


class Saved(Struct, omit_defaults=True):
    version: int
    destination: str
    position: Position
    sent: Position | None = None


FILE = StateFile(Saved, (VERSION,), MAX_POSITION_BYTES)


def load_progress(path: Path, destination: str) -> Progress:
    """In any doubt it is the beginning: a duplicate can be dropped, and a gap cannot be filled."""
    try:
        saved = FILE.read(path)
    except (OSError, BadFile):
        return Progress()
    if saved.destination != destination:
        return Progress()
    return Progress(saved.position, saved.sent or saved.position)


def save_progress(path: Path, destination: str, progress: Progress) -> None:
    sent = None if progress.sent == progress.delivered else progress.sent
    FILE.write(path, Saved(VERSION, destination, progress.delivered, sent))
