"""Writing the journal, and keeping it under its cap."""

import os
import sqlite3
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import msgspec

from edge.journal.database import (
    APPLICATION_ID,
    ENDINGS,
    FROM_VERSION_1,
    SCHEMA,
    VERSION,
    Corrupt,
    connect,
    refuse_odd_files,
)
from edge.journal.records import FinishedBatch, Stamp, StoredEvent, Summary, event_hash, read_summary
from edge.journal.trends import merge_summaries

PAGE_BYTES = 4096
WAL_PAGES = 32
FULL_SHARE = 0.8  # of the cap; the rest is for the write-ahead log and the next write
BATCHES_IN_A_TREND = 12
ROWS_DROPPED_AT_ONCE = 50
LONGEST_TEXT = 250_000  # in characters, so that any event fits in a row
RELAY_ON = "INSERT OR IGNORE INTO energised VALUES (?, ?)"
RELAY_OFF = "DELETE FROM energised WHERE board = ? AND relay = ?"


class Journal:
    """A journal that is open for writing. It makes the file, or upgrades an old one.

    It raises sqlite3.OperationalError or OSError for a bad disk, and any other DatabaseError for a bad file.
    """

    def __init__(self, path: Path, cap_bytes: int) -> None:
        self.path = path
        self.cap_bytes = cap_bytes
        self._state_serial = 0
        refuse_odd_files(path)
        _remove_a_readers_files(path)
        # Ours stays open for as long as SQLite's, as closing any descriptor drops the process's locks.
        self._descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o660)
        self._db = connect(path, timeout=1, isolation_level="IMMEDIATE")
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        is_ours = self._pragma("application_id") == APPLICATION_ID
        version = self._pragma("user_version")
        if is_ours and version > VERSION:
            raise sqlite3.OperationalError(
                f"its version {version} is newer than this Firedamp; upgrade Firedamp"
            )
        if is_ours and version < 1:
            raise Corrupt(f"no Firedamp has written its version, {version}")
        if not is_ours and self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise Corrupt("it is not a Firedamp journal")
        self._db.executescript(
            f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"
            f"PRAGMA synchronous = FULL; PRAGMA cache_size = 64; PRAGMA wal_autocheckpoint = {WAL_PAGES};"
            f"PRAGMA journal_size_limit = {WAL_PAGES * PAGE_BYTES};"
            "PRAGMA secure_delete = FAST;"  # Debian's default would write every freed page again, as zeros
        )
        if not is_ours:
            stamps = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"
            self._db.executescript(f"BEGIN; {SCHEMA} {stamps} COMMIT;")
        self._check_contents(version)
        if version == 1:
            self._db.executescript(f"BEGIN; {FROM_VERSION_1} PRAGMA user_version = {VERSION}; COMMIT;")

    def _check_contents(self, version: int) -> None:
        tables = {name for (name,) in self._db.execute("SELECT name FROM sqlite_master")}
        if not tables >= {"events", "chain", "batches", "trends"} or not self._last_event():
            raise Corrupt("a part of it is missing")
        if not 0 <= self._last_event()[0] <= 1 << 62:
            raise Corrupt("its count of events is impossible")
        if version == VERSION and "energised" not in tables:
            raise Corrupt("a part of it is missing")

    def close(self) -> None:
        with suppress(sqlite3.Error):
            self._db.close()
        os.close(self._descriptor)

    def check(self) -> None:
        """Raise Corrupt if the file was overwritten, removed or replaced.

        SQLite would go on from its cache for hours, and never see that.
        """
        if os.pread(self._descriptor, 16, 0) != b"SQLite format 3\0":
            raise Corrupt("it was overwritten")
        if not self.path.exists() or not os.path.samestat(self.path.stat(), os.fstat(self._descriptor)):
            raise Corrupt("it was removed or replaced")

    def write(
        self, events: Sequence[StoredEvent], batches: Sequence[FinishedBatch], state_serial: int = 0
    ) -> None:
        """Store them in one transaction, which is on the disk when this returns."""
        with self._db:
            if state_serial != self._state_serial and state_serial:
                self._db.execute("UPDATE chain SET state_serial = ?", (state_serial,))
            self._append(events)
            rows = [(_json_text(summary), zlib.compress(data)) for summary, data in batches]
            self._db.executemany("INSERT INTO batches (summary, rows) VALUES (?, ?)", rows)
        self._state_serial = state_serial

    def is_over_cap(self) -> bool:
        """Say whether the journal is so near its cap that it is time to call `make_room`."""
        used_pages = self._pragma("page_count") - self._pragma("freelist_count")
        return used_pages * PAGE_BYTES > FULL_SHARE * self.cap_bytes

    def make_room(self) -> bool:
        """Free a little space, and say whether there was any to free.

        It thins the oldest readings, or else drops the oldest trends, or else the oldest events.
        """
        with self._db:
            freed = (
                self._thin(leave=BATCHES_IN_A_TREND)
                or self._drop_trends()
                or self._thin(leave=0)
                or self._drop_events()
            )
        if self._pragma("page_count") * PAGE_BYTES > self.cap_bytes - 2 * WAL_PAGES * PAGE_BYTES:
            self._db.executescript("PRAGMA incremental_vacuum(256)")
        return freed

    def _append(self, events: Sequence[StoredEvent]) -> None:
        if not events:
            return
        seq, digest = self._last_event()
        for event in events:
            seq += 1
            text = event.text[:LONGEST_TEXT]
            columns = (
                seq,
                float(event.time),
                float(event.uptime_s),
                event.kind,
                event.channels,
                text,
                event.by,
            )
            data = _json_text(event.data)
            digest = event_hash(digest, columns, data)
            self._db.execute(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*columns, digest, data)
            )
            if event.data.place:
                self._db.execute(RELAY_ON if event.data.energised else RELAY_OFF, event.data.place)
        self._db.execute("UPDATE chain SET last_seq = ?, last_hash = ?", (seq, digest))

    def _thin(self, leave: int) -> bool:
        """Replace the oldest batches with one trend, but leave at least `leave` batches whole."""
        query = "SELECT id, summary FROM batches ORDER BY id LIMIT ?"
        rows = self._db.execute(query, (BATCHES_IN_A_TREND + leave,)).fetchall()
        if len(rows) <= leave:
            return False
        summaries = _until_a_gap([read_summary(text, Summary) for _, text in rows[: len(rows) - leave]])
        first_id, last_id = rows[0][0], rows[len(summaries) - 1][0]
        self._db.execute(
            "INSERT INTO trends VALUES (?, ?)", (first_id, _json_text(merge_summaries(summaries)))
        )
        self._db.execute("DELETE FROM batches WHERE id <= ?", (last_id,))
        return True

    def _drop_trends(self) -> bool:
        query = "SELECT id, summary FROM trends ORDER BY id LIMIT ?"
        seconds = {
            number: read_summary(summary, Stamp).seconds
            for number, summary in self._db.execute(query, (ROWS_DROPPED_AT_ONCE,))
        }
        if seconds:
            self._db.execute("DELETE FROM trends WHERE id <= ?", (max(seconds),))
            self._db.execute(
                "UPDATE chain SET dropped_seconds = dropped_seconds + ?", (sum(seconds.values()),)
            )
        return bool(seconds)

    def _drop_events(self) -> bool:
        query = "SELECT seq, hash FROM events ORDER BY seq LIMIT 2 OFFSET ?"
        rows = self._db.execute(query, (ROWS_DROPPED_AT_ONCE,)).fetchall()
        if len(rows) < 2:  # the newest always stays
            return False
        seq, digest = rows[0]
        self._db.execute("DELETE FROM events WHERE seq <= ?", (seq,))
        self._db.execute("UPDATE chain SET dropped_events = ?, first_link = ?", (seq, digest))
        return True

    def _last_event(self) -> tuple[int, bytes]:
        """Return the newest event's `seq` and hash."""
        return self._db.execute("SELECT last_seq, last_hash FROM chain").fetchone()

    def _pragma(self, name: str) -> int:
        return self._db.execute(f"PRAGMA {name}").fetchone()[0]


def _until_a_gap(summaries: list[Summary]) -> list[Summary]:
    """Return those before the first stop or clock step. A trend has one time, and a peak must keep its date."""
    for count, (summary, following) in enumerate(pairwise(summaries), 1):
        if not summary.is_followed_by(following):
            return summaries[:count]
    return summaries


def _json_text(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _remove_a_readers_files(path: Path) -> None:
    """Remove SQLite's side files if we cannot write them. Someone who read while no daemon ran has left them."""
    log = Path(f"{path}-wal")
    index = Path(f"{path}-shm")
    with suppress(OSError):
        if not os.access(log, os.W_OK) and log.stat().st_size == 0:
            log.unlink()
    with suppress(OSError):
        if not os.access(index, os.W_OK):  # SQLite builds it again from the log
            index.unlink()


def set_aside(path: Path) -> Path:
    """Rename a corrupt journal, and return its new path. It is evidence, and much of it may be recoverable."""
    aside = path.with_suffix(f".corrupt-{time.time_ns()}")
    for ending in ENDINGS:
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{aside}{ending}")
    return aside
