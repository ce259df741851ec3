"""A thread that writes to the disk, so that the deciding loop never waits for one."""

import sqlite3
import threading
from collections import deque
from pathlib import Path

from edge.daemon.saved_state import AlarmsFile, SavedState
from edge.journal.records import Event, Summary
from edge.journal.writer import Journal, set_aside
from edge.worker import Worker

RETRY_S = 2.0


class DiskWriter:
    """It does a round when it is asked to, and every two seconds. A subclass says what a round is."""

    def __init__(self, name: str) -> None:
        self.worker = Worker(name, self._run)
        self.disk_trouble = ""
        self._changed = threading.Condition()
        self._asked = self._done = 0
        self._closing = False

    def trouble(self) -> str:
        return self.worker.trouble() or self.disk_trouble

    def wait_until_saved(self, timeout_s: float) -> None:
        """Wait until all that was asked so far is written, or the disk has refused it."""
        with self._changed:
            asked = self._asked
            self._changed.wait_for(lambda: self._done >= asked, timeout_s)

    def close(self, timeout_s: float) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self.worker.join(timeout_s)

    def _ask(self) -> None:
        with self._changed:
            self._asked += 1
            self._changed.notify_all()

    def _write_pending(self) -> bool:
        """Write what waits, and say whether there is more to do at once."""
        raise NotImplementedError

    def _close_files(self) -> None:
        """Let go of what a round holds open."""

    def _run(self) -> None:
        closing = more = False
        try:
            while not closing:
                with self._changed:
                    self._changed.wait_for(
                        lambda: self._done < self._asked or self._closing, 0.01 if more else RETRY_S
                    )
                    asked, closing = self._asked, self._closing
                self.worker.beat()
                more = self._write_pending()
                self.worker.beat()
                with self._changed:
                    self._done = asked
                    self._changed.notify_all()
        finally:
            self._close_files()


# Room for every alert that a config can raise at once.
RESERVE_BYTES, RESERVE_BYTES_EACH = 8192, 2048


class StateWriter(DiskWriter):
    def __init__(self, file: AlarmsFile) -> None:
        super().__init__("writer of the alarms")
        self.saved_serial = 0  # none, until this run has saved its state
        self._file = file
        self._latest: SavedState | None = None

    def save(self, state: SavedState) -> None:
        self._latest = state
        self._ask()

    def _write_pending(self) -> bool:
        if (state := self._latest) and state.serial != self.saved_serial:
            parts = len(state.memory.origins) + len(state.memory.trips)
            try:
                self._file.write(state, RESERVE_BYTES + RESERVE_BYTES_EACH * parts)
                self.saved_serial, self.disk_trouble = state.serial, ""
            except OSError as error:
                folder = self._file.path.parent
                self.disk_trouble = f"alarms cannot be saved in {folder} ({error.strerror}); check the disk"
        return False


WAITING_EVENTS, WAITING_BATCHES = 10_000, 20
WAIT_FOR_STATE_S, WAIT_FOR_FIRST_STATE_S = 0.25, 3.0


class JournalWriter(DiskWriter):
    """The deciding loop's calls return at once. What cannot be written waits, up to a bound."""

    def __init__(self, journal: Path, state_writer: StateWriter) -> None:
        super().__init__("writer of the journal")
        self.cap_bytes = 0
        self.incidents: deque[tuple[str, str]] = deque()  # the kinds and reasons of faults that are over
        self._journal_path, self._state_writer = journal, state_writer
        self._journal: Journal | None = None
        self._events: list[Event] = []
        self._batches: list[tuple[Summary, bytes]] = []
        self._lost_events = self._lost_batches = 0

    def record(
        self, events: list[Event], batch: tuple[Summary, bytes] | None, state_changed: bool = False
    ) -> None:
        if not (events or batch or state_changed):
            return
        with self._changed:
            room = WAITING_EVENTS - len(self._events)
            self._events += events[:room]
            self._lost_events += len(events[room:])
            if batch and len(self._batches) < WAITING_BATCHES:
                self._batches.append(batch)
            elif batch:
                self._lost_batches += 1
        self._ask()

    def _write_pending(self) -> bool:
        with self._changed:
            events, batches = list(self._events), list(self._batches)
        # The state goes first: an alarm in the journal must outlive a restart, and a journal with no state is a fault.
        self._state_writer.wait_until_saved(
            WAIT_FOR_STATE_S if self._state_writer.saved_serial else WAIT_FOR_FIRST_STATE_S
        )
        self.worker.beat()
        written, more_to_trim = self._write(events, batches)
        if written:
            with self._changed:
                del self._events[: len(events)], self._batches[: len(batches)]
                self._report_losses()
        return more_to_trim

    def _write(self, events: list[Event], batches: list[tuple[Summary, bytes]]) -> tuple[bool, bool]:
        """Whether they were written, and whether the journal is still over its cap."""
        path, written = self._journal_path, False
        try:
            journal = self._journal = self._journal or Journal(path, self.cap_bytes)
            journal.cap_bytes = self.cap_bytes
            journal.check()
            journal.write(events, batches, self._state_writer.saved_serial)
            written, self.disk_trouble = True, ""
            return True, journal.is_over_cap() and journal.make_room() and journal.is_over_cap()
        except (sqlite3.OperationalError, OSError) as error:
            self.disk_trouble = f"the journal {path} cannot be written ({error}); check the disk"
            self._close_files()
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:  # or what its altered contents cause
            try:
                aside = set_aside(path)
                reason = f"the journal was corrupt ({error}); what is left is kept as {aside.name}"
                self.incidents.append(("journal_corrupt", reason))
            except OSError as refusal:
                self.disk_trouble = f"the journal {path} is corrupt, and cannot be moved ({refusal.strerror})"
            self._close_files()
        return written, False

    def _close_files(self) -> None:
        if self._journal:
            self._journal.close()
        self._journal = None

    def _report_losses(self) -> None:
        if self._lost_events or self._lost_batches:
            lost = f"{self._lost_events} events and {self._lost_batches} batches of readings"
            self.incidents.append(
                ("journal_loss", f"the journal lost {lost} while the disk would not take them")
            )
            self._lost_events = self._lost_batches = 0
