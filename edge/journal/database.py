"""The journal's SQLite file: its tables, and opening it within limits.

Anything may have edited the file, and SQLite would trust it.
"""

import sqlite3
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

from edge.limited import MB

MAX_ROW_BYTES = 2 * MB  # as it is stored, and for a batch's readings when they are unpacked
ENDINGS = ("-wal", "-shm", "-journal", "")  # of the files that SQLite opens

VERSION = 2
APPLICATION_ID = 0x46444A4C

SCHEMA = """
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, time REAL NOT NULL, uptime_s REAL NOT NULL, kind TEXT NOT NULL,
    channels TEXT NOT NULL, text TEXT NOT NULL, by TEXT NOT NULL, hash BLOB NOT NULL, data TEXT
);
CREATE TABLE chain (
    journal_id TEXT NOT NULL, dropped_events INTEGER NOT NULL, first_link BLOB NOT NULL,
    last_seq INTEGER NOT NULL, last_hash BLOB NOT NULL, dropped_seconds REAL NOT NULL,
    state_serial INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE batches (id INTEGER PRIMARY KEY AUTOINCREMENT, summary TEXT NOT NULL, rows BLOB NOT NULL);
CREATE TABLE trends (id INTEGER PRIMARY KEY, summary TEXT NOT NULL);
CREATE TABLE energised (board TEXT, relay INTEGER, PRIMARY KEY (board, relay)) WITHOUT ROWID;
INSERT INTO chain VALUES (lower(hex(randomblob(8))), 0, x'', 0, x'', 0, 0);
"""
FROM_VERSION_1 = """
ALTER TABLE events ADD COLUMN data TEXT;
CREATE TABLE energised (board TEXT, relay INTEGER, PRIMARY KEY (board, relay)) WITHOUT ROWID;
ALTER TABLE chain ADD COLUMN state_serial INTEGER NOT NULL DEFAULT 0;
"""


class Corrupt(sqlite3.DatabaseError):
    """The file is damaged, or is not a journal."""


def refuse_odd_files(path: Path) -> None:
    """Raise Corrupt unless each of the journal's files is an ordinary one. SQLite would wait at a pipe for ever."""
    for ending in ENDINGS:
        file = Path(f"{path}{ending}")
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
