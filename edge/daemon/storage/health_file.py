"""health.json: the counts behind the health figures. Without it, they only start again."""

from pathlib import Path

from msgspec import Struct

from edge.limited import MB, BadFile
from edge.monitor.memory import HealthMemory
from edge.state import StateFile

VERSION = 1


class Stored(Struct):
    version: int
    health: HealthMemory


FILE = StateFile(Stored, (VERSION,), MB, cure="its counts start again")


def load(path: Path) -> tuple[HealthMemory, str]:
    """Return what the file holds. If it is damaged, return empty counts and what is wrong."""
    try:
        return FILE.read(path).health, ""
    except (FileNotFoundError, NotADirectoryError):
        return HealthMemory(), ""
    except BadFile as error:
        return HealthMemory(), str(error)
    except OSError as error:
        return HealthMemory(), f"{path} cannot be read ({error.strerror}); {FILE.cure}"


def save(path: Path, health: HealthMemory) -> None:
    FILE.write(path, Stored(VERSION, health))
