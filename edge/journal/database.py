"""Opening the journal's file within limits. Anything may have edited it, and SQLite would trust it."""

import sqlite3
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from edge.limited import MB

MAX_ROW_BYTES = 2 * MB  # as it is stored, and for a batch's readings when they are unpacked
ENDINGS = ("-wal", "-shm", "-journal", "")  # of the files that SQLite opens


class Corrupt(sqlite3.DatabaseError):
    pass


def refuse_odd_files(path: Path) -> None:
    """Raise Corrupt unless each of its files is an ordinary one. SQLite would wait at a pipe for ever."""
    for file in (Path(f"{path}{ending}") for ending in ENDINGS):
        with suppress(FileNotFoundError):
            if not stat.S_ISREG(file.stat().st_mode):
                raise Corrupt(f"{file.name} is a folder, a pipe or a device, and not a file")


def connect(address: Path | str, **options: Any) -> sqlite3.Connection:
    """Return a connection that reads no row past the limit, and runs no view or trigger from the file."""
    db: sqlite3.Connection = sqlite3.connect(address, **options)
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
    db.set_authorizer(_allow_own_queries)
    return db


def _allow_own_queries(_: int, __: object, ___: object, ____: object, view_or_trigger: str | None) -> int:
    return sqlite3.SQLITE_DENY if view_or_trigger else sqlite3.SQLITE_OK
