"""The journal's unsent events. It has a thread of its own, so that a slow disk never delays the state."""

import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import islice

from edge.journal.reader import Chain, JournalReader, open_journal
from edge.journal.records import journal_path
from edge.surface.mqtt.messages import Messages
from edge.surface.mqtt.position import Position, load_position, position_path, save_position

HELD_EVENTS = 100
LOOK_EVERY_S = 0.5
CATCH_UP_EVERY_S = 0.1  # so a backlog goes at 1,000 events a second at most, and leaves the monitor its core
SAVE_EVERY_S = 60.0  # to spare the card; a crash costs only duplicates


class Spool(threading.Thread):
    """This thread only appends to `waiting`, and the sender only takes from its front."""

    def __init__(self, messages: Messages, destination: str, wake_sender: Callable[[], None]) -> None:
        super().__init__(name="mqtt-spool", daemon=True)
        site = messages.site
        self.waiting: deque[tuple[Position, bytes]] = deque()
        self.lost = 0  # events that the journal's cap dropped before they were sent
        self.read_trouble = self.save_trouble = ""
        self._messages, self._destination, self._wake_sender = messages, destination, wake_sender
        self._journal_path = journal_path(site.state_dir, site.simulated)
        self._position_path = position_path(site.state_dir, site.simulated)
        self._read = self._acknowledged = self._saved = Position()
        self._unread = 0
        self._nudged, self._looked = threading.Event(), threading.Event()
        self._closing = False

    def backlog(self) -> int:
        return self._unread + len(self.waiting)

    def acknowledge_first(self) -> None:
        self._acknowledged = self.waiting.popleft()[0]

    def look_now(self, timeout_s: float) -> None:
        self._looked.clear()
        self._nudged.set()
        self._looked.wait(timeout_s)

    def close(self, timeout_s: float) -> None:
        self._closing = True
        self._nudged.set()
        self.join(timeout_s)

    def run(self) -> None:
        self._read = self._acknowledged = self._saved = load_position(self._position_path, self._destination)
        # The first saves come sooner, so that a daemon that keeps crashing still gets through its backlog.
        save_at, save_gap_s = 0.0, LOOK_EVERY_S
        while not self._closing:
            held = len(self.waiting)
            self._look()
            self._looked.set()
            if time.monotonic() >= save_at and self._acknowledged != self._saved:
                save_gap_s = min(2 * save_gap_s, SAVE_EVERY_S)
                save_at = time.monotonic() + save_gap_s
                self._save()
            catching_up = self._unread and held < HELD_EVENTS and not self.read_trouble
            if self._nudged.wait(CATCH_UP_EVERY_S if catching_up else LOOK_EVERY_S):
                self._nudged.clear()
        self._save()

    def _look(self) -> None:
        if not self._journal_path.exists():
            return  # the recorder is about to make it, or has raised a fault
        try:
            with open_journal(self._journal_path) as journal:
                self._fill(journal)
            self.read_trouble = ""
        except Exception as error:  # a damaged journal can hold anything, and the next one must be sent
            self.read_trouble = f"events wait: {error}"

    def _fill(self, journal: JournalReader) -> None:
        chain = journal.chain()
        if not self._continues(journal, chain):
            self._read = Position(chain.journal_id)
        for event in islice(journal.events(after=self._read.seq), HELD_EVENTS - len(self.waiting)):
            payload = self._messages.event(chain.journal_id, event)
            self.lost += event.seq - self._read.seq - 1
            self._read = Position(chain.journal_id, event.seq, event.time)
            self.waiting.append((self._read, payload))
        self._unread = max(0, chain.last_seq - max(self._read.seq, chain.dropped_events))
        if self.waiting:
            self._wake_sender()

    def _continues(self, journal: JournalReader, chain: Chain) -> bool:
        """Whether this is still the journal that was being read."""
        read = self._read
        if read.journal != chain.journal_id or read.seq > chain.last_seq:
            return False
        event = next(journal.events(after=read.seq - 1), None)
        return event is None or event.seq != read.seq or event.time == read.time

    def _save(self) -> None:
        if (position := self._acknowledged) == self._saved:
            return
        try:
            save_position(self._position_path, self._destination, position)
            self._saved, self.save_trouble = position, ""
        except OSError as error:
            self.save_trouble = (
                f"{self._position_path} cannot be saved ({error.strerror}), "
                "so a restart will repeat events; check the disk"
            )
