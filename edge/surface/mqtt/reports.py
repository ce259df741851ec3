"""The thread that has each shift's report made, and holds it until the broker takes it."""

import subprocess
import sys
import threading
import time
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from edge.errors import UserError
from edge.journal.records import Span
from edge.limited import KB, BadFile
from edge.report.shifts import check_shifts
from edge.state import StateFile, StateFolder
from edge.surface.link import Site
from edge.surface.mqtt.report_job import NOT_YET, ReportJob
from edge.surface.mqtt.report_schedule import ReportSchedule
from edge.text import printable
from edge.worker import Worker

VERSION = 1
LOOK_EVERY_S = 1.0
NOT_YET_PAUSE_S = 5.0
FAILED_PAUSE_S = 60.0
TIME_LIMIT_S = 300.0
# A report that breaks the connection, on a slow line or at a strict broker, must not keep the alarms from it.
FIRST_RESEND_S = 15.0
LONGEST_RESEND_S = 3600.0
# With -P, no file in the working folder can pass for a module.
MAKER = [sys.executable, "-P", "-m", "edge.surface.mqtt.report_maker"]


class SavedReports(Struct):
    """The contents of mqtt-position-reports.json."""

    version: int
    destination: str
    done_until: Annotated[float, Meta(ge=0, le=1e11)]


FILE = StateFile(SavedReports, (VERSION,), 4 * KB)


class ShiftReports:
    """Offers the sender one report at a time, oldest first. No trouble here is a fault of the gateway."""

    def __init__(self, site: Site, destination: str) -> None:
        self.worker = Worker("shift reporter", self._run)
        self.make_trouble = self.save_trouble = ""
        self._site = site
        self._shifts = check_shifts(site.timezone, site.shifts)
        self._destination = destination
        self._path = StateFolder(site.state_dir, site.simulated).mqtt_reports_position
        self._waiting: bytes | None = None
        self._send_at = 0.0
        self._resend_s = FIRST_RESEND_S
        self._child: subprocess.Popen[bytes] | None = None
        self._woken = threading.Event()
        self._closing = False

    def take(self) -> bytes | None:
        """Return the report to publish now, if there is one. Until it is delivered, it comes ever more rarely."""
        now = time.monotonic()
        if self._waiting is None or now < self._send_at:
            return None
        self._send_at = now + self._resend_s
        self._resend_s = min(2 * self._resend_s, LONGEST_RESEND_S)
        return self._waiting

    def note_delivered(self) -> None:
        self._waiting = None
        self._send_at = 0.0
        self._resend_s = FIRST_RESEND_S
        self._woken.set()

    def is_waiting(self) -> bool:
        return self._waiting is not None

    def close(self, timeout_s: float) -> None:
        """End the thread and its process, and wait for that."""
        self._closing = True
        self._woken.set()
        if child := self._child:
            child.kill()
        self.worker.join(timeout_s)

    def _run(self) -> None:
        self.worker.note_idle()  # a late report must not pass for a gateway that cannot watch the air
        schedule = ReportSchedule(self._shifts, self._load())
        while not self._closing:
            try:
                pause_s = self._publish_next(schedule)
            except Exception as error:  # even a clock that no calendar can show
                self.make_trouble = f"a shift report waits: {printable(str(error))}"
                pause_s = FAILED_PAUSE_S
            self._pause(pause_s)

    def _publish_next(self, schedule: ReportSchedule) -> float:
        """Have the next report made and delivered, if one is due. Return how long to pause."""
        shift = schedule.due(time.time())
        if not shift:
            return LOOK_EVERY_S
        payload = self._make(shift, only_if_recorded=schedule.done_until is None)
        self.make_trouble = ""
        if payload is None:
            return NOT_YET_PAUSE_S
        if payload and schedule.done_until is None:
            self._save(shift.start)  # so that a restart skips no shift, if the broker has never answered
        self._waiting = payload or None
        while self._waiting and not self._closing:
            self._pause(None)
        if not self._waiting:
            schedule.note_done(shift)
            self._save(shift.end)
        return 0.0

    def _make(self, shift: Span, *, only_if_recorded: bool) -> bytes | None:
        """Return a shift's message, or None if it is too early. It is empty if there is nothing to publish."""
        site = self._site
        timezone = str(self._shifts.zone)
        job = ReportJob(
            str(site.state_dir), site.simulated, site.name, timezone, shift.start, shift.end, only_if_recorded
        )
        pipe = subprocess.PIPE
        try:
            child = self._child = subprocess.Popen(MAKER, stdin=pipe, stdout=pipe, stderr=pipe)
        except OSError as error:
            raise UserError(f"its process could not start ({error.strerror}); check the memory") from None
        with child:
            try:
                payload, errors = child.communicate(msgspec.json.encode(job), TIME_LIMIT_S)
            except subprocess.TimeoutExpired:
                child.kill()
                raise UserError(f"it took over {TIME_LIMIT_S:g} s to make; check the disk") from None
        if child.returncode == NOT_YET:
            return None
        if child.returncode:
            last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise UserError(
                last_line or f"its process ended with status {child.returncode}; check the memory"
            )
        return payload

    def _pause(self, seconds: float | None) -> None:
        if not self._closing and self._woken.wait(seconds):
            self._woken.clear()

    def _load(self) -> float | None:
        try:
            saved = FILE.read(self._path)
        except (OSError, BadFile):
            return None
        return saved.done_until if saved.destination == self._destination else None

    def _save(self, done_until: float) -> None:
        try:
            FILE.write(self._path, SavedReports(VERSION, self._destination, done_until))
            self.save_trouble = ""
        except OSError as error:
            self.save_trouble = (
                f"{self._path} cannot be saved ({error.strerror}), so a restart may repeat or skip a shift report; "
                "check the disk"
            )
