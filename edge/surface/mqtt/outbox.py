"""The journal's undelivered events, and the file that says how far they have been delivered."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from edge.journal.reader import Chain, JournalReader, open_journal
from edge.limited import KB, MB, BadFile
from edge.state import StateFile, StateFolder
from edge.surface.mqtt.messages import Messages
from edge.worker import Worker

VERSION = 1
MAX_POSITION_BYTES = 4 * KB
HELD_EVENTS = 100
HELD_BYTES = 4 * MB
READ_EVERY_S = 0.5
CATCH_UP_EVERY_S = 0.1  # so a backlog goes at 1,000 events a second at most, and leaves the monitor its core
SAVE_EVERY_S = 60.0  # to spare the card; a crash costs only duplicates
PATIENCE_S = 60.0  # a busy card can take many seconds over one write


class Position(Struct, frozen=True):
    """The place of one event in one journal."""

    journal: str = ""
    seq: Annotated[int, Meta(ge=0, le=1 << 62)] = 0
    time: float = 0  # of that event; a journal restored from a backup gives its seq to another


class Progress(NamedTuple):
    delivered: Position = Position()  # the broker is known to have taken every event up to here
    sent: Position = Position()  # further on, if an MQTT 3.1.1 broker did not echo some


class SavedProgress(Struct, omit_defaults=True):
    """The contents of mqtt-position.json."""

    version: int
    destination: str
    position: Position
    sent: Position | None = None


FILE = StateFile(SavedProgress, (VERSION,), MAX_POSITION_BYTES)


def load_progress(path: Path, destination: str) -> Progress:
    """Return the saved progress, or the beginning in any doubt: a duplicate can be dropped, but a gap stays."""
    try:
        saved = FILE.read(path)
    except (OSError, BadFile):
        return Progress()
    if saved.destination != destination:
        return Progress()
    return Progress(saved.position, saved.sent or saved.position)


def save_progress(path: Path, destination: str, progress: Progress) -> None:
    sent = None if progress.sent == progress.delivered else progress.sent
    FILE.write(path, SavedProgress(VERSION, destination, progress.delivered, sent))


class OutboxEvent(NamedTuple):
    position: Position
    payload: bytes
    lost: int  # the outbox's count of lost events, up to this one


class Outbox:
    """Reads undelivered events from the journal, on a thread of its own so that a slow disk never delays the state.

    That thread appends to `waiting`, and the sender takes from its front, except while `rewinding`.
    """

    def __init__(self, messages: Messages, destination: str, wake_sender: Callable[[], None]) -> None:
        self.worker = Worker("MQTT outbox", self._run, PATIENCE_S)
        self.waiting: deque[OutboxEvent] = deque()
        self.oldest_unconfirmed: OutboxEvent | None = None
        self.rewinding = False
        self.lost = 0  # events that the journal's cap dropped before they were sent
        self.read_trouble = self.save_trouble = ""
        self._messages = messages
        self._destination = destination
        self._wake_sender = wake_sender
        folder = StateFolder(messages.site.state_dir, messages.site.simulated)
        self._journal_path = folder.journal
        self._position_path = folder.mqtt_position
        self._last_read = Position()
        self._progress = self._saved = Progress()
        self._unread = 0  # events in the journal after the last that was read
        self._dropped = 0  # all the events that the journal's cap has dropped, sent or not
        self._lost_before_delivered = 0
        self._woken = threading.Event()
        self._read_done = threading.Event()
        self._loaded = self._closing = False

    def backlog(self) -> int:
        """Return how many events are not known to be delivered."""
        delivered, sent = self._progress
        delivered_seq = delivered.seq if delivered.journal == sent.journal else 0
        unconfirmed = max(0, sent.seq - max(self._dropped, delivered_seq))
        return self._unread + len(self.waiting) + unconfirmed

    def has_unconfirmed(self) -> bool:
        """Say whether any event was sent with no proof of its delivery."""
        delivered, sent = self._progress
        return delivered != sent

    def take_first(self, *, confirmed: bool) -> None:
        """Mark the first waiting event as sent. It is delivered only if all before it are too."""
        event = self.waiting[0]
        if confirmed and not self.has_unconfirmed():
            self._progress = Progress(event.position, event.position)
            self._lost_before_delivered = event.lost
        else:
            self._progress = self._progress._replace(sent=event.position)
        self.waiting.popleft()

    def rewind(self, delivered: OutboxEvent | None) -> None:
        """Have the unconfirmed events sent again, apart from the oldest if that has now been `delivered`."""
        if delivered:
            self._progress = self._progress._replace(delivered=delivered.position)
            self._lost_before_delivered = delivered.lost
        self.rewinding = True
        self._woken.set()

    def read_now(self, timeout_s: float) -> None:
        """Have the journal read at once, and wait for that."""
        done = self._read_done = threading.Event()
        self._woken.set()
        done.wait(timeout_s)

    def close(self, timeout_s: float) -> None:
        """Have the position saved and the thread ended, and wait for that."""
        self._closing = True
        self._woken.set()
        self.worker.join(timeout_s)

    def _run(self) -> None:
        if not self._loaded:  # after a failure, the file is behind what is in memory
            self._progress = self._saved = load_progress(self._position_path, self._destination)
            self._last_read = self._progress.sent
            self._loaded = True
        # The first saves come sooner, so that a daemon that keeps crashing still gets through its backlog.
        save_at = 0.0
        save_gap_s = READ_EVERY_S
        while not self._closing:
            self.worker.note_progress()
            if self.rewinding:
                self._go_back()
            held = len(self.waiting)
            done = self._read_done  # taken first, as a read that has begun can miss the newest events
            self._read_journal()
            done.set()
            if time.monotonic() >= save_at and self._progress != self._saved:
                save_gap_s = min(2 * save_gap_s, SAVE_EVERY_S)
                save_at = time.monotonic() + save_gap_s
                self._save()
            catching_up = self._unread and held < HELD_EVENTS and not self.read_trouble
            if self._woken.wait(CATCH_UP_EVERY_S if catching_up else READ_EVERY_S):
                self._woken.clear()
        self._save()

    def _go_back(self) -> None:
        delivered = self._progress.delivered
        self._last_read = delivered
        self._unread = self.backlog()
        self.lost = self._lost_before_delivered
        self._progress = Progress(delivered, delivered)
        self.oldest_unconfirmed = None
        self.waiting.clear()
        self.rewinding = False

    def _read_journal(self) -> None:
        if not self._journal_path.exists():
            return  # the journal's writer is about to make it, or has raised a fault
        try:
            with open_journal(self._journal_path) as journal:
                self._fill(journal)
            self.read_trouble = ""
        except Exception as error:  # a damaged journal can hold anything, and the next one must be sent
            self.read_trouble = f"events wait: {error}"

    def _fill(self, journal: JournalReader) -> None:
        chain = journal.chain()
        self._last_read = _resume_point(self._last_read, journal, chain)
        held_bytes = sum(len(event.payload) for event in self.waiting.copy())
        room = HELD_EVENTS - len(self.waiting) if held_bytes < HELD_BYTES else 0
        for event in islice(self._events_after(self._last_read, self.lost, journal), room):
            self._last_read = event.position
            self.lost = event.lost
            self.waiting.append(event)
            held_bytes += len(event.payload)
            if held_bytes >= HELD_BYTES:
                break
        self._dropped = chain.dropped_events
        self._unread = max(0, chain.last_seq - max(self._last_read.seq, self._dropped))
        if self.has_unconfirmed():
            delivered = _resume_point(self._progress.delivered, journal, chain)
            unconfirmed = self._events_after(delivered, self._lost_before_delivered, journal)
            self.oldest_unconfirmed = next(unconfirmed, None)
        if self.waiting:
            self._wake_sender()

    def _events_after(self, start: Position, lost: int, journal: JournalReader) -> Iterator[OutboxEvent]:
        for count, event in enumerate(journal.events(after=start.seq), 1):
            position = Position(start.journal, event.seq, event.time)
            skipped = event.seq - start.seq - count
            yield OutboxEvent(position, self._messages.event(start.journal, event), lost + skipped)

    def _save(self) -> None:
        progress = self._progress
        if progress == self._saved:
            return
        try:
            save_progress(self._position_path, self._destination, progress)
            self._saved = progress
            self.save_trouble = ""
        except OSError as error:
            self.save_trouble = (
                f"{self._position_path} cannot be saved ({error.strerror}), "
                "so a restart will repeat events; check the disk"
            )


def _resume_point(position: Position, journal: JournalReader, chain: Chain) -> Position:
    """Return the position if it is in this journal, or else the journal's beginning."""
    if position.journal == chain.journal_id and position.seq <= chain.last_seq:
        event = next(journal.events(after=position.seq - 1), None)
        if event is None or event.seq != position.seq or event.time == position.time:
            return position
    return Position(chain.journal_id)
