"""Reading the journal from another process. Each query is short, so that a stuck reader holds nothing."""

import sqlite3
import sys
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from edge.errors import UserError
from edge.journal import version1
from edge.journal.database import MAX_ROW_BYTES, VERSION, Corrupt, connect, refuse_odd_files
from edge.journal.records import ExtraReadings, StoredEvent, Summary, event_hash, read_summary
from edge.limited import decode_json, refuse_costly_json, size_text
from edge.monitor.events import Details
from firmware_bridge.readings import Quality, Reading

PAGE_ROWS = 200
MAX_RELAYS = 4096
NO_EXTRAS = ExtraReadings()
MAX_ID = 1 << 62
NO_ACCESS = tuple(
    f"SQLITE_{name}" for name in ("BUSY", "CANTOPEN", "IOERR", "LOCKED", "PERM", "PROTOCOL", "READONLY")
)

# SQLite stores whatever an editor puts in, so each row is checked as it is read.
Time = Annotated[float, msgspec.Meta(ge=-1e10, le=2.5e11)]  # what a calendar can show
Serial = Annotated[int, msgspec.Meta(ge=0, le=MAX_ID)]
Board = Annotated[str, msgspec.Meta(max_length=256)]
T = TypeVar("T")

_decode_lines = msgspec.json.Decoder(list[int | float | str | dict[str, Any] | None]).decode_lines


class Chain(NamedTuple):
    """The two ends of the events' hash chain, and what the cap has dropped."""

    journal_id: str
    dropped_events: int
    first_link: bytes  # the hash of the last event that was dropped
    last_seq: int
    last_hash: bytes
    dropped_seconds: float


class Row(NamedTuple):
    """One verdict's readings, as they were stored."""

    time: float
    uptime_s: float
    state: str
    label: str | None
    readings: dict[str, Reading]
    ages_s: dict[str, float]  # of those that came before this verdict, if it is a warning or an alarm
    extras: ExtraReadings


class JournalReader:
    """The queries on an open journal. Get one from `open_journal`, which explains its errors."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def chain(self) -> Chain:
        return _checked(self._chain_row()[: len(Chain._fields)], Chain, "its chain record")

    def state_serial(self) -> int:
        """Return the serial of the newest saved state that it knows of. Version 1 knows of none."""
        later_columns = self._chain_row()[len(Chain._fields) :]
        return _checked(later_columns[0], Serial, "its chain record") if later_columns else 0

    def energised(self) -> list[tuple[str, int]]:
        """Return the relays whose last event has them energised. It is an error in version 1."""
        rows = self._db.execute("SELECT * FROM energised LIMIT ?", (MAX_RELAYS,))
        return [_checked(row, tuple[Board, int], "a relay") for row in rows]

    def events(self, after: int = 0) -> Iterator[StoredEvent]:
        """Yield the events whose `seq` is above `after`, oldest first."""
        for columns, _, data in self._stored_events(after):
            place = f"event {columns[0]}"
            event = StoredEvent(*_checked(columns, tuple[int, Time, float, str, str, str, str], place))
            if data is None:
                event.data = version1.details(event.kind, event.text)
            else:
                event.data = decode_json(_checked(data, str, place), Details)
            yield event

    def first_break(self) -> int | None:
        """Return the `seq` of the first event that was changed or removed, or None if the chain is whole."""
        chain = self.chain()
        seq = chain.dropped_events
        expected_hash = chain.first_link
        for columns, stored_hash, data in self._stored_events(0):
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

    def recent_summaries(self, seconds: float) -> Iterator[tuple[int, Summary]]:
        """Yield the summaries of the last `seconds` with their ids, newest first.

        It adds up the time that they cover, and ignores their dates, so that a clock step loses none.
        """
        for table in ("batches", "trends"):
            query = f"SELECT id, summary FROM {table} WHERE id < ? ORDER BY id DESC"
            for number, text in self._paged(query, MAX_ID):
                summary = _summary(text)
                yield number, summary
                seconds -= summary.seconds
                if seconds <= 0:
                    return

    def rows(self, from_id: int = 0) -> Iterator[tuple[Summary, list[Row]]]:
        """Yield each batch that has not been thinned, oldest first."""
        query = "SELECT id, summary, rows FROM batches WHERE id > ? ORDER BY id"
        for _, text, packed in self._paged(query, from_id - 1, page_rows=4):
            summary = _summary(text)
            lines = _unpacked(_checked(packed, bytes, "a batch"))
            try:
                rows = [_row(cells, summary) for cells in _decode_lines(lines)]
            except (ValueError, TypeError, OverflowError):
                raise Corrupt("a row of readings is impossible") from None
            yield summary, rows

    def _chain_row(self) -> tuple[Any, ...]:
        return self._db.execute("SELECT * FROM chain").fetchone() or ()

    def _stored_events(self, after: int) -> Iterator[tuple[Any, bytes, str | None]]:
        """Yield each event's first seven columns, its hash and its data. Version 1 has no data."""
        for row in self._paged("SELECT * FROM events WHERE seq > ? ORDER BY seq", after):
            data = row[8] if len(row) > 8 else None
            yield row[:7], row[7], data

    def _paged(self, query: str, key: int, page_rows: int = PAGE_ROWS) -> Iterator[Any]:
        """Yield a query's rows, a page at a time. Its one parameter is the last row's first column."""
        while page := self._page(f"{query} LIMIT {page_rows}", key):
            yield from page
            key = page[-1][0]

    def _page(self, query: str, key: int) -> list[Any]:
        """Return the rows of a query, or only the first ones if they are large."""
        page = []
        size = 0
        with closing(self._db.execute(query, (key,))) as rows:
            for row in rows:
                page.append(row)
                size += sum(map(sys.getsizeof, row))
                if size > MAX_ROW_BYTES:
                    break
        return page


def _unpacked(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    lines = unpacker.decompress(packed, MAX_ROW_BYTES)
    if not unpacker.eof:
        raise Corrupt(
            f"a batch is cut short, or unpacks to more than the limit of {size_text(MAX_ROW_BYTES)}"
        )
    refuse_costly_json(lines)
    return lines


def _row(line: list[Any], summary: Summary) -> Row:
    uptime_s, state, label, *cells = line
    channel_count = len(summary.channels)
    extras = msgspec.convert(cells.pop(), ExtraReadings) if len(cells) > channel_count + 1 else NO_EXTRAS
    ages_s = msgspec.convert(cells.pop(), dict[str, float]) if len(cells) > channel_count else {}
    if dict in map(type, (state, label, *cells)):
        raise ValueError
    values = (Quality(cell) if isinstance(cell, str) else cell for cell in cells)
    readings = dict(zip(summary.channels, values, strict=True))
    time = round(summary.time + uptime_s - summary.uptime_s, 3)
    return Row(time, uptime_s, state, label, readings, ages_s, extras)


def _checked(value: object, kind: type[T], place: str) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise msgspec.ValidationError(f"{place} is missing or impossible") from None


def _summary(text: str) -> Summary:
    summary = read_summary(_checked(text, str, "a summary"))
    _checked((summary.time,), tuple[Time], "the time of a summary")
    return summary


@contextmanager
def open_journal(path: Path) -> Iterator[JournalReader]:
    """Open a journal to read it. Damage or a lack of access, found then or later, raises UserError."""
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
            yield JournalReader(db)
    except (sqlite3.Error, zlib.error, msgspec.DecodeError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(NO_ACCESS):
            raise UserError(
                f"{path} cannot be read ({error}). Check its permissions, or restart the daemon."
            ) from None
        raise UserError(
            f"{path} cannot be read, as it was edited or damaged ({error}). "
            "Keep a copy of the file, then move it away; the daemon starts a new one."
        ) from None
