"""Reading the journal from another process. Each query is short, so that a stuck reader holds nothing."""

import math
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from edge.errors import UserError
from edge.journal.database import VERSION, Corrupt, connect, refuse_odd_files
from edge.journal.decoding import (
    MAX_ID,
    Board,
    Columns,
    Id,
    Row,
    Serial,
    checked,
    decode_columns,
    decode_event,
    decode_rows,
    decode_summary,
    event_parts,
)
from edge.journal.pages import PAGE_ROWS, Pages
from edge.journal.records import (
    ANY_TIME,
    Span,
    Stamp,
    StoredEvent,
    Summary,
    event_hash,
)
from edge.monitor.events import LimitRecord

EVENTS_SEARCHED_AT_ONCE = 20_000
IDS_ADDED_AT_ONCE = 1000
BATCHES_AT_ONCE = 4
MAX_RELAYS = 4096
NO_READINGS = "it holds no readings yet; copy it with its -wal file, or wait a minute"
NO_ACCESS = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "CANTOPEN", "IOERR", "LOCKED", "PERM", "PROTOCOL", "READONLY")
)

EVENTS_AFTER = "SELECT * FROM events WHERE seq > :key ORDER BY seq"
# A trend has the id of its first batch, so the two tables make one sequence. One query reads both, or the daemon
# could thin a batch from one into the other in between. It begins with the summary that holds batch :key.
SUMMARIES_FROM = """
SELECT id, summary FROM trends
WHERE id >= coalesce((SELECT max(id) FROM trends WHERE id <= :key), 0)
    AND NOT EXISTS (SELECT 1 FROM batches WHERE id <= :key)
UNION ALL SELECT id, summary FROM batches WHERE id >= :key ORDER BY id
"""
NEWEST_FIRST = """
SELECT id, {column} FROM trends WHERE id < :key
UNION ALL SELECT id, {column} FROM batches WHERE id < :key ORDER BY id DESC
"""
# This takes a third of the time of json_extract. The summary is checked later, when it is decoded.
SECONDS = """CAST(substr(summary, instr(summary, '"seconds":') + length('"seconds":'), 30) AS REAL)"""
IS_CALM = """instr(summary, '"worst":"ok"')"""
TOTAL_SECONDS = f"""
SELECT (SELECT total({SECONDS}) FROM trends WHERE id >= :start AND id < :stop)
    + (SELECT total({SECONDS}) FROM batches WHERE id >= :start AND id < :stop)
"""


class Chain(NamedTuple):
    """The two ends of the events' hash chain, and what the cap has dropped."""

    journal_id: str
    dropped_events: int
    first_link: bytes  # the hash of the last event that was dropped
    last_seq: int
    last_hash: bytes
    dropped_seconds: float


class JournalReader:
    """The queries on an open journal. Get one from `open_journal`, which explains its errors."""

    def __init__(self, db: sqlite3.Connection, on_page: Callable[[], None] | None = None) -> None:
        self._db = db
        self._pages = Pages(db, on_page)

    def chain(self) -> Chain:
        return checked(self._chain_row()[: len(Chain._fields)], Chain, "its chain record")

    def state_serial(self) -> int:
        """Return the serial of the newest saved state that it knows of. Version 1 knows of none."""
        later_columns = self._chain_row()[len(Chain._fields) :]
        return checked(later_columns[0], Serial, "its chain record") if later_columns else 0

    def energised(self) -> list[tuple[str, int]]:
        """Return the relays whose last event has them energised. It is an error in version 1."""
        rows = self._db.execute("SELECT * FROM energised LIMIT ?", (MAX_RELAYS,))
        return [checked(row, tuple[Board, int], "a relay") for row in rows]

    def events(self, after: int = 0) -> Iterator[StoredEvent]:
        """Yield the events whose `seq` is above `after`, oldest first."""
        return map(decode_event, self._pages.all(EVENTS_AFTER, after))

    def events_backwards(self, last_seq: int, kinds: Sequence[str] = ()) -> Iterator[StoredEvent]:
        """Yield the events up to `last_seq`, newest first. With `kinds`, only those."""
        query = f"SELECT * FROM events WHERE seq < :key AND {_of_kind(kinds)} ORDER BY seq DESC"
        return map(decode_event, self._pages.all(query, last_seq + 1))

    def events_in(
        self, span: Span = ANY_TIME, kinds: Sequence[str] = (), last_seq: int = MAX_ID, after: int = 0
    ) -> Iterator[StoredEvent]:
        """Yield the events of a span of time, oldest first. With `kinds`, only those."""
        query = (
            f"SELECT * FROM events WHERE seq > :key AND seq <= :last AND {_of_kind(kinds)} "
            "AND time >= :start AND time < :end ORDER BY seq"
        )
        while following := self._pages.one(
            "SELECT seq FROM events WHERE seq > :key ORDER BY seq", 1, key=after
        ):
            last = min(following[0][0] + EVENTS_SEARCHED_AT_ONCE, last_seq)
            yield from map(
                decode_event, self._pages.all(query, after, last=last, start=span.start, end=span.end)
            )
            if last == last_seq:
                return
            after = last

    def limits(self) -> dict[str, set[LimitRecord]]:
        """Return every limit that each channel has had, for `edge.digits.reading_text`."""
        found: dict[str, set[LimitRecord]] = {}
        for event in self.events_in(kinds=("setting",)):
            for name, limits in event.data.limits.items():
                found.setdefault(name, set()).update(limits)
        return found

    def first_break(self) -> int | None:
        """Return the `seq` of the first event that was changed or removed, or None if the chain is whole."""
        chain = self.chain()
        seq = chain.dropped_events
        expected_hash = chain.first_link
        for columns, stored_hash, data in map(event_parts, self._pages.all(EVENTS_AFTER, 0)):
            if columns[0] > chain.last_seq:
                continue  # written since we began
            seq += 1
            expected_hash = event_hash(expected_hash, columns, data)
            if (seq, expected_hash) != (columns[0], stored_hash):
                if self.chain().dropped_events != chain.dropped_events:
                    return self.first_break()  # the writer has dropped old events meanwhile
                return seq
        is_whole = (seq, expected_hash) == (chain.last_seq, chain.last_hash)
        return None if is_whole else seq + 1

    def is_sound(self) -> bool:
        """Say whether the file passes SQLite's own quick check."""
        return self._db.execute("PRAGMA quick_check(1)").fetchone() == ("ok",)

    def stored_ids(self) -> range:
        """Return the ids of the batches that it holds, whole or thinned."""
        return self._id_range("trends", "batches")

    def batch_ids(self) -> range:
        """Return the ids of the batches that still have their rows."""
        return self._id_range("batches") or range(MAX_ID, MAX_ID)

    def count_summaries(self, ids: range) -> int:
        query = "SELECT count(*) FROM trends WHERE id >= :start AND id < :stop"
        [(trends,)] = self._pages.one(query, start=ids.start, stop=ids.stop)
        return trends + len(self.unthinned(ids))

    def unthinned(self, ids: range) -> range:
        """Return those of the ids whose batches still have their rows."""
        batches = self.batch_ids()
        return range(max(ids.start, batches.start), min(ids.stop, batches.stop))

    def summaries(self, ids: range) -> Iterator[Summary]:
        """Yield the summaries of these batches, oldest first.

        If the daemon thins a batch before its turn, its trend comes in its place, so that no peak is lost.
        """
        return (summary for _, summary in self.numbered_summaries(ids))

    def numbered_summaries(self, ids: range) -> Iterator[tuple[int, Summary]]:
        """Yield the same as `summaries`, each with its id."""
        for number, text in self._summary_texts(ids.start, min(len(ids) + 1, PAGE_ROWS)):
            if number >= ids.stop:
                return
            yield number, decode_summary(text, Summary)

    def stamps(self, from_id: int, page_rows: int) -> Iterator[tuple[int, Stamp]]:
        """Yield the stamps of the summaries with their ids, beginning with the one that holds this batch."""
        for number, text in self._summary_texts(from_id, page_rows + 1):
            yield number, decode_summary(text, Stamp)

    def stamps_backwards(self, before_id: int) -> Iterator[tuple[int, Stamp]]:
        """Yield the stamps of the summaries before this id, with their ids, newest first."""
        for number, text in self._pages.all(NEWEST_FIRST.format(column="summary"), before_id):
            yield number, decode_summary(text, Stamp)

    def last_calm(self, before_id: int) -> Stamp | None:
        """Return the stamp of the last summary before this id whose state was `ok` throughout."""
        for number, is_calm in self._pages.all(NEWEST_FIRST.format(column=IS_CALM), before_id):
            if is_calm:
                return self.stamp(number)
        return None

    def columns(self, number: int, summary: Summary) -> Columns | None:
        """Return the rows of the batch with this id and summary, or None if it was thinned."""
        for (packed,) in self._pages.one("SELECT rows FROM batches WHERE id = :key", key=number):
            return decode_columns(packed, summary)
        return None

    def stamp(self, number: int) -> Stamp:
        """Return the stamp of the summary that holds this batch, or of the oldest if it was dropped."""
        for _, text in self._pages.one(SUMMARIES_FROM, 1, key=number):
            return decode_summary(text, Stamp)
        raise UserError("The daemon has just dropped those readings, to make room. Try again.")

    def recent_ids(self, seconds: float) -> range:
        """Return the ids of the last `seconds`.

        It adds up the time that the summaries cover, and ignores their dates, so that a clock step loses none.
        """
        stored = self.stored_ids()
        if seconds == math.inf:
            return stored
        stop = stored.stop
        while stop > stored.start:  # SQLite adds up a whole stretch of ids much faster than we can
            [(total,)] = self._pages.one(TOTAL_SECONDS, start=stop - IDS_ADDED_AT_ONCE, stop=stop)
            if not total or total >= seconds:
                break
            seconds -= total
            stop -= IDS_ADDED_AT_ONCE
        for number, length in self._pages.all(NEWEST_FIRST.format(column=SECONDS), stop):
            seconds -= length or 0
            if seconds <= 0:
                return range(number, stored.stop)
        return stored

    def recent_summaries(self, seconds: float) -> Iterator[tuple[int, Summary]]:
        """Yield the summaries of the last `seconds` with their ids, newest first."""
        ids = self.recent_ids(seconds)
        for number, text in self._pages.all(NEWEST_FIRST.format(column="summary"), ids.stop):
            yield number, decode_summary(text, Summary)
            if number <= ids.start:
                return

    def rows(self, from_id: int = 0) -> Iterator[tuple[Summary, list[Row]]]:
        """Yield each batch that has not been thinned, oldest first."""
        for _, summary, rows in self.batches(range(from_id, MAX_ID)):
            yield summary, rows

    def batches(self, ids: range) -> Iterator[tuple[int, Summary, list[Row]]]:
        """Yield each of these batches that has not been thinned, with its id."""
        query = "SELECT id, summary, rows FROM batches WHERE id > :key AND id < :stop ORDER BY id"
        for number, text, packed in self._pages.all(query, ids.start - 1, BATCHES_AT_ONCE, stop=ids.stop):
            summary = decode_summary(text, Summary)
            yield number, summary, decode_rows(packed, summary)

    def _chain_row(self) -> tuple[Any, ...]:
        return self._db.execute("SELECT * FROM chain").fetchone() or ()

    def _id_range(self, *tables: str) -> range:
        ends = [f"(SELECT {end}(id) FROM {table})" for table in tables for end in ("min", "max")]
        [row] = self._pages.one(f"SELECT {', '.join(ends)}")
        ids = [checked(number, Id, "the id of a batch") for number in row if number is not None]
        return range(min(ids), max(ids) + 1) if ids else range(0)

    def _summary_texts(self, key: int, page_rows: int) -> Iterator[tuple[int, str]]:
        # The last row of a page is read again as the first of the next, or its trend if it was thinned meanwhile.
        while len(page := self._pages.one(SUMMARIES_FROM, max(page_rows, 2), key=key)) > 1:
            yield from page[:-1]
            if page[-1][0] <= key:
                raise Corrupt("its batches are out of order")
            key = page[-1][0]
        yield from page


def _of_kind(kinds: Sequence[str]) -> str:
    return f"kind IN ({', '.join(map(repr, kinds))})" if kinds else "1"


@contextmanager
def open_journal(path: Path, on_page: Callable[[], None] | None = None) -> Iterator[JournalReader]:
    """Open a journal to read it. Damage or a lack of access, found then or later, raises UserError.

    `on_page` is called often during a long read, and may raise to end it.
    """
    if not path.exists():
        raise UserError(f"There is no journal at {path}. The daemon makes it when it first runs.")
    try:
        refuse_odd_files(path)
        with closing(connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise UserError(
                    f"{path} is at version {version}, which is newer than this Firedamp. Upgrade it."
                )
            if version < 1:
                raise Corrupt(f"no Firedamp has written its version, {version}")
            yield JournalReader(db, on_page)
    except (sqlite3.Error, zlib.error, msgspec.DecodeError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(NO_ACCESS):
            raise UserError(
                f"{path} cannot be read ({error}). Check its permissions, or restart the daemon."
            ) from None
        raise UserError(
            f"{path} cannot be read, as it was edited or damaged ({error}). "
            "Keep a copy of the file, then move it away; the daemon starts a new one."
        ) from None
