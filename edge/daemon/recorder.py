"""The one thread that writes to the disk: saved alarms first, then events, then readings."""

import sqlite3
import threading
from collections import deque
from pathlib import Path

from edge.daemon import alarm_store
from edge.files import write_atomically
from edge.journal.records import Event, Summary
from edge.journal.writer import Journal, set_aside
from edge.monitor.causes import Alert, Cause

WAITING_EVENTS, WAITING_BATCHES = 10_000, 20
CHECK_EVERY_S = 2.0


class Recorder(threading.Thread):
    """The deciding loop's calls return at once. What cannot be written waits, up to a bound."""

    def __init__(self, alarms: Path, journal: Path, cap_bytes: int) -> None:
        super().__init__(name="recorder", daemon=True)
        self.cap_bytes = cap_bytes
        self.troubles = {"alarms": "", "journal": ""}
        self.incidents: deque[str] = deque()  # faults that are over, and that a person should still hear of
        self._alarms_path, self._journal_path = alarms, journal
        self._journal: Journal | None = None
        self._changed = threading.Condition()
        self._alarms: list[Alert] | None = None  # waiting to be saved
        self._alarm_keys: list[Cause] | None = None
        self._events: list[Event] = []
        self._batches: list[tuple[Summary, bytes]] = []
        self._lost_events = self._lost_batches = 0
        self._asked = self._done = 0
        self._closing = False

    def record(self, alerts: list[Alert], events: list[Event], batch: tuple[Summary, bytes] | None) -> None:
        keys = [alert.cause for alert in alerts]
        if keys == self._alarm_keys and not events and not batch:
            return
        with self._changed:
            if keys != self._alarm_keys:  # only a change of causes is written, to spare the card
                self._alarms, self._alarm_keys = alerts, keys
            room = WAITING_EVENTS - len(self._events)
            self._events += events[:room]
            self._lost_events += len(events[room:])
            if batch and len(self._batches) < WAITING_BATCHES:
                self._batches.append(batch)
            elif batch:
                self._lost_batches += 1
            self._asked += 1
            self._changed.notify_all()

    def wait_until_saved(self, timeout_s: float) -> None:
        """Or until the disk has refused."""
        with self._changed:
            asked = self._asked
            self._changed.wait_for(lambda: self._done >= asked, timeout_s)

    def close(self, timeout_s: float) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self.join(timeout_s)

    def run(self) -> None:
        closing = more_to_trim = False
        while not closing:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._done < self._asked or self._closing, 0.01 if more_to_trim else CHECK_EVERY_S
                )
                asked, closing, alarms = self._asked, self._closing, self._alarms
                events, batches = list(self._events), list(self._batches)
            saved = alarms is not None and self._save_alarms(alarms)
            written, more_to_trim = self._write(events, batches)
            with self._changed:
                if saved and self._alarms is alarms:
                    self._alarms = None
                if written:
                    del self._events[: len(events)], self._batches[: len(batches)]
                    self._own_up_to_losses()
                self._done = asked
                self._changed.notify_all()
        if self._journal:
            self._journal.close()

    def _save_alarms(self, alarms: list[Alert]) -> bool:
        folder = self._alarms_path.parent
        try:
            folder.mkdir(parents=True, exist_ok=True)
            write_atomically({self._alarms_path: alarm_store.encode(alarms)})
            self.troubles["alarms"] = ""
        except OSError as error:
            self.troubles["alarms"] = f"alarms cannot be saved in {folder} ({error.strerror}); check the disk"
        return not self.troubles["alarms"]

    def _write(self, events: list[Event], batches: list[tuple[Summary, bytes]]) -> tuple[bool, bool]:
        """Whether they were written, and whether the journal is still over its cap."""
        path, written = self._journal_path, False
        try:
            journal = self._journal = self._journal or Journal(path, self.cap_bytes)
            journal.cap_bytes = self.cap_bytes
            journal.check()
            journal.write(events, batches)
            written, self.troubles["journal"] = True, ""
            return True, journal.is_over_cap() and journal.make_room() and journal.is_over_cap()
        except (sqlite3.OperationalError, OSError) as error:
            self.troubles["journal"] = f"the journal {path} cannot be written ({error}); check the disk"
            self._reopen_later()
        except (sqlite3.DatabaseError, ValueError, TypeError) as error:  # or what its altered contents cause
            try:
                aside = set_aside(path)
                self.incidents.append(
                    f"the journal was corrupt ({error}); what is left is kept as {aside.name}"
                )
            except OSError as refusal:
                self.troubles["journal"] = (
                    f"the journal {path} is corrupt, and cannot be moved ({refusal.strerror})"
                )
            self._reopen_later()
        return written, False

    def _reopen_later(self) -> None:
        if self._journal:
            self._journal.close()
        self._journal = None

    def _own_up_to_losses(self) -> None:
        if self._lost_events or self._lost_batches:
            lost = f"{self._lost_events} events and {self._lost_batches} batches of readings"
            self.incidents.append(f"the journal lost {lost} while the disk would not take them")
            self._lost_events = self._lost_batches = 0
