"""The two threads that write to the disk, so that the deciding loop never waits for it."""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections import deque
from contextlib import suppress
from pathlib import Path

from edge.daemon.storage import health_file
from edge.daemon.storage.saved_state import AlarmsFile, SavedState
from edge.journal.records import FinishedBatch, StoredEvent
from edge.journal.writer import Journal, set_aside
from edge.monitor.memory import HealthMemory
from edge.worker import Worker

RETRY_S = 2.0
MORE_WORK_PAUSE_S = 0.01

# Room in alarms.json for every alert that a config can raise at once.
RESERVE_BYTES = 8192
RESERVE_BYTES_EACH = 2048  # for each channel and each trip

MAX_WAITING_EVENTS = 10_000
MAX_WAITING_BATCHES = 20
WAIT_FOR_STATE_S = 0.25
WAIT_FOR_FIRST_STATE_S = 3.0


class DiskWriter(ABC):
    """A thread that writes when it is asked to, and tries again every two seconds."""

    def __init__(self, name: str) -> None:
        self.worker = Worker(name, self._run)
        self._disk_trouble = ""
        self._changed = threading.Condition()
        self._asked = self._done = 0  # counts of the calls to `_wake`
        self._closing = False

    def trouble(self) -> str:
        """Say why it cannot write, or return an empty text if it can."""
        return self.worker.trouble() or self._disk_trouble

    def wait_until_saved(self, timeout_s: float) -> None:
        """Wait until all that was asked so far is written, or the disk has refused it."""
        with self._changed:
            asked = self._asked
            self._changed.wait_for(lambda: self._done >= asked, timeout_s)

    def close(self, timeout_s: float) -> None:
        """Write once more, and end the thread."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self.worker.join(timeout_s)

    def _wake(self) -> None:
        with self._changed:
            self._asked += 1
            self._changed.notify_all()

    @abstractmethod
    def _write_pending(self) -> bool:
        """Write what waits, and say whether there is more to do at once."""

    def _close_files(self) -> None:  # noqa: B027, since not every writer has any
        """Close what stays open between two writes."""

    def _run(self) -> None:
        closing = has_more = False
        try:
            while not closing:
                timeout_s = MORE_WORK_PAUSE_S if has_more else RETRY_S
                with self._changed:
                    self._changed.wait_for(lambda: self._done < self._asked or self._closing, timeout_s)
                    asked = self._asked
                    closing = self._closing
                self.worker.note_progress()
                has_more = self._write_pending()
                self.worker.note_progress()
                with self._changed:
                    self._done = asked
                    self._changed.notify_all()
        finally:
            self._close_files()


class StateWriter(DiskWriter):
    """The one writer of alarms.json. It has its own thread, so that no trouble of the journal's can hold it up."""

    def __init__(self, file: AlarmsFile) -> None:
        super().__init__("writer of the alarms")
        self.saved_serial = 0  # none, until this run has saved its state
        self._file = file
        self._latest: SavedState | None = None

    def save(self, state: SavedState) -> None:
        """Have this state written, in the place of any that still waits. It returns at once."""
        self._latest = state
        self._wake()

    def _write_pending(self) -> bool:
        state = self._latest  # read once, since the deciding loop may replace it
        if state and state.serial != self.saved_serial:
            channels_and_trips = len(state.memory.origins) + len(state.memory.trips)
            try:
                self._file.write(state, RESERVE_BYTES + RESERVE_BYTES_EACH * channels_and_trips)
                self.saved_serial = state.serial
                self._disk_trouble = ""
            except OSError as error:
                folder = self._file.path.parent
                self._disk_trouble = f"alarms cannot be saved in {folder} ({error.strerror}); check the disk"
        return False


class JournalWriter(DiskWriter):
    """The one writer of the journal, and of health.json. What cannot be written waits, up to a bound."""

    def __init__(self, journal: Path, state_writer: StateWriter, health_path: Path) -> None:
        super().__init__("writer of the journal")
        self.cap_bytes = 0
        self.incidents: deque[tuple[str, str]] = deque()  # the kinds and reasons of faults that are over
        self._path = journal
        self._state_writer = state_writer
        self._journal: Journal | None = None
        self._events: list[StoredEvent] = []
        self._batches: list[FinishedBatch] = []
        self._lost_events = self._lost_batches = 0
        self._health_path = health_path
        self._health: deque[HealthMemory] = deque(maxlen=1)

    def save_health(self, health: HealthMemory) -> None:
        """Have these counts written, in the place of any that still wait. It returns at once."""
        self._health.append(health)
        self._wake()

    def record(
        self, events: list[StoredEvent], batch: FinishedBatch | None, state_changed: bool = False
    ) -> None:
        """Have these written. It returns at once, and counts as lost what the queues have no room for.

        A change of the state causes a write too, since the journal keeps the newest state's serial.
        """
        if not (events or batch or state_changed):
            return
        with self._changed:
            room = MAX_WAITING_EVENTS - len(self._events)
            self._events += events[:room]
            self._lost_events += len(events[room:])
            if batch and len(self._batches) < MAX_WAITING_BATCHES:
                self._batches.append(batch)
            elif batch:
                self._lost_batches += 1
        self._wake()

    def _write_pending(self) -> bool:
        with self._changed:
            events = list(self._events)
            batches = list(self._batches)
        # The state goes first: an alarm in the journal must outlive a restart, and a journal with no state is a fault.
        timeout_s = WAIT_FOR_STATE_S if self._state_writer.saved_serial else WAIT_FOR_FIRST_STATE_S
        self._state_writer.wait_until_saved(timeout_s)
        self.worker.note_progress()
        written, more_to_trim = self._write(events, batches)
        if written:
            with self._changed:
                del self._events[: len(events)]
                del self._batches[: len(batches)]
                self._report_losses()
        if self._health:
            self.worker.note_progress()
            with suppress(OSError):  # the next counts try again, and the journal shows a bad disk
                health_file.save(self._health_path, self._health.pop())
        return more_to_trim

    def _write(self, events: list[StoredEvent], batches: list[FinishedBatch]) -> tuple[bool, bool]:
        """Write them and trim one step. Return whether they were written, and whether more can and must be trimmed."""
        written = False
        try:
            journal = self._open_journal()
            journal.write(events, batches, self._state_writer.saved_serial)
            written = True
            self._disk_trouble = ""
            trimmed = journal.is_over_cap() and journal.make_room()
            return True, trimmed and journal.is_over_cap()
        except (sqlite3.OperationalError, OSError) as error:
            self._disk_trouble = f"the journal {self._path} cannot be written ({error}); check the disk"
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:  # or what its altered contents cause
            self._set_corrupt_file_aside(error)
        self._close_files()
        return written, False

    def _open_journal(self) -> Journal:
        if self._journal is None:
            self._journal = Journal(self._path, self.cap_bytes)
        self._journal.cap_bytes = self.cap_bytes
        self._journal.check()
        return self._journal

    def _set_corrupt_file_aside(self, damage: Exception) -> None:
        try:
            aside = set_aside(self._path)
        except OSError as error:
            self._disk_trouble = (
                f"the journal {self._path} is corrupt, and cannot be moved ({error.strerror})"
            )
        else:
            reason = f"the journal was corrupt ({damage}); what is left is kept as {aside.name}"
            self.incidents.append(("journal_corrupt", reason))

    def _close_files(self) -> None:
        if self._journal:
            self._journal.close()
        self._journal = None

    def _report_losses(self) -> None:
        if self._lost_events or self._lost_batches:
            lost = f"{self._lost_events} events and {self._lost_batches} batches of readings"
            reason = f"the journal lost {lost} while the disk would not take them"
            self.incidents.append(("journal_loss", reason))
            self._lost_events = self._lost_batches = 0
