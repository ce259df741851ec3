"""A simulated card: real files, behind system calls that can be slow, full, read-only or hung."""

import errno
import math
import os
import sqlite3
from pathlib import Path

from greenlet import getcurrent

from edge.journal.writer import Journal
from tests.simulation.scheduler import Condition, stop_if_killed

SYNC_S = {"slow": 0.15}
REAL = {
    name: getattr(os, name) for name in ("open", "pwrite", "fsync", "fdatasync", "replace", "unlink", "utime")
}


class Disk:
    def __init__(self, scheduler, folder):
        self.mode = "ok"
        self.fails_once = False
        self.hung_since = math.inf  # when a write began to hang
        self._scheduler = scheduler
        self._folder = str(folder)
        self._changed = Condition(scheduler)
        self._paths = {}  # by descriptor
        self._unsynced = []  # what a write in place has replaced

    def set_mode(self, mode):
        self.mode = mode
        if mode != "hung":
            self.hung_since = math.inf
        self._changed.notify_all()

    def crash(self, power_cut):
        """End the run. A power cut tears each write that was not synced."""
        for path, offset, old in self._unsynced if power_cut else ():
            if Path(path).exists():
                with Path(path).open("r+b") as file:
                    file.seek(offset + 200)
                    file.write(old[200:])
        self._unsynced = []
        self.hung_since = math.inf

    def system_calls(self):
        """Return stand-ins for the functions of `os` that write, by name."""

        def changing(name):
            def call(path, *arguments, **options):
                self._begin_write(path)
                return REAL[name](path, *arguments, **options)

            return call

        own = {"open": self._open, "pwrite": self._pwrite, "fsync": self._sync_new, "fdatasync": self._sync}
        return own | {name: changing(name) for name in ("replace", "unlink", "utime")}

    def journal(self):
        """Return a Journal class that has the card's troubles. SQLite makes its own system calls, from C."""
        disk = self

        class SimulatedJournal(Journal):
            def write(self, events, batches, state_serial=0):
                if events or batches or state_serial != self._state_serial:
                    if disk.fails_once:
                        disk.fails_once = False
                        raise MemoryError
                    disk._begin_write(self.path)
                    if disk.mode == "full":
                        raise sqlite3.OperationalError("database or disk is full")
                    disk._scheduler.wait(SYNC_S.get(disk.mode, 0.002))
                    super().write(events, batches, state_serial)

        return SimulatedJournal

    def _begin_write(self, path):
        """Hang or fail as the card would. Return False if this is not the daemon changing something on the card."""
        stop_if_killed()
        if not (hasattr(getcurrent(), "process") and str(path).startswith(self._folder)):
            return False
        if self.mode == "hung":
            self.hung_since = min(self.hung_since, self._scheduler.now)
            self._changed.wait_for(lambda: self.mode != "hung")
        if self.mode == "read-only":
            raise OSError(errno.EROFS, os.strerror(errno.EROFS))
        return True

    def _open(self, path, flags, *arguments, **options):
        writes = flags & (os.O_WRONLY | os.O_RDWR) and self._begin_write(path)
        descriptor = REAL["open"](path, flags, *arguments, **options)
        self._paths[descriptor] = path if writes else ""
        return descriptor

    def _pwrite(self, descriptor, data, offset):
        path = self._paths[descriptor]
        self._begin_write(path)
        if self.mode == "full" and offset + len(data) > os.fstat(descriptor).st_size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if Path(path).exists():
            self._unsynced.append((path, offset, Path(path).read_bytes()[offset : offset + len(data)]))
        return REAL["pwrite"](descriptor, data, offset)

    def _sync(self, descriptor):
        if self._begin_write(self._paths[descriptor]):
            self._scheduler.wait(SYNC_S.get(self.mode, 0.002))
            self._unsynced = []

    def _sync_new(self, descriptor):
        self._sync(descriptor)
        if self._paths[descriptor] and self.mode == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
