"""Running a candidate after each verdict's outputs, so that it can neither change nor hold up monitoring."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from edge.config.loaded import LoadedConfig
from edge.control import ShadowReport
from edge.errors import UserError
from edge.limited import KB
from edge.monitor.events import Event
from edge.monitor.monitor import Monitor
from edge.monitor.shadow import Shadow
from edge.monitor.tally import Tally
from edge.monitor.verdict import ShadowGrade
from edge.state import StateFile

TIME_SHARE = 0.05  # of the loop's time; a candidate that needs more sees fewer readings
MAX_CREDIT_S = 0.25
SLOW_STEPS = 3  # so many in a row past the latency budget stop it
SAVE_EVERY_S = 600.0
LAST_SAVE_S = 0.5


class SavedTally(msgspec.Struct):
    """The contents of shadow.json."""

    version: int = 1
    live: str | None = None  # the checksums of the two models
    candidate: str | None = None
    tally: Tally = msgspec.field(default_factory=Tally)


FILE = StateFile(SavedTally, (1,), 64 * KB)


class ShadowRun:
    """The candidate of the config in force, if it has one. Only the deciding loop's thread uses it."""

    def __init__(self, path: Path, add_event: Callable[[Event], None]) -> None:
        """Read the tally of the last run. One that cannot be read begins again."""
        self._path = path
        self._add_event = add_event
        self._saved = SavedTally()
        with suppress(UserError, OSError):
            self._saved = FILE.read(path)
        self._budget_ms = 0.0
        self._shadow: Shadow | None = None
        self._trouble = ""
        self._credit_s = MAX_CREDIT_S
        self._ran_at = self._saved_at = 0.0
        self._slow_steps = 0
        self._writer: threading.Thread | None = None

    def follow(self, loaded: LoadedConfig) -> None:
        """Run this config's candidate. The tally goes on while both models stay the same."""
        self._budget_ms = loaded.config.settings.latency_budget_ms
        live, candidate = loaded.checksums()
        if (live, candidate) != (self._saved.live, self._saved.candidate):
            self._begin_again(SavedTally(live=live, candidate=candidate))
        if loaded.candidate:
            self._shadow = self._shadow or Shadow(self._saved.tally)
            self._shadow.configure(loaded.candidate, loaded.grader)
        self._trouble = loaded.candidate_trouble
        self._slow_steps = 0

    def grade(self, monitor: Monitor, now: float, wall_time: float) -> ShadowGrade | None:
        """Return the candidate's grade for the monitor's latest verdict, or None if it did not run."""
        if not self._shadow or self._trouble:
            return None
        self._credit_s = min(MAX_CREDIT_S, self._credit_s + TIME_SHARE * (now - self._ran_at))
        self._ran_at = now
        if self._credit_s <= 0:
            return None
        began = time.thread_time()
        try:
            grade = self._shadow.follow(*monitor.model_opinion(), wall_time)
        except Exception as error:  # whatever a candidate does, the monitor goes on
            self._stop_candidate(str(error))
            return None
        self._count_time(time.thread_time() - began)
        if now - self._saved_at >= SAVE_EVERY_S:
            self._saved_at = now
            self._save()
        return grade

    def report(self) -> ShadowReport | None:
        if not (self._shadow or self._trouble):
            return None
        return ShadowReport(self._saved.tally, self._trouble)

    def close(self) -> None:
        """Save the tally, unless the disk is slow."""
        if self._shadow:
            self._save().join(LAST_SAVE_S)

    def _begin_again(self, new: SavedTally) -> None:
        ended = self._saved
        self._saved = new
        self._shadow = None
        if ended.candidate:
            text = f"the trial of candidate {ended.candidate} ended. {' '.join(ended.tally.sentences())}"
            self._add_event(Event("model", text))
            self._save()

    def _count_time(self, seconds: float) -> None:
        budget_ms = self._budget_ms
        self._credit_s -= seconds
        self._slow_steps = self._slow_steps + 1 if seconds * 1000 > budget_ms else 0
        if self._slow_steps >= SLOW_STEPS:
            self._stop_candidate(f"it takes {seconds * 1000:.3g} ms here, and the budget is {budget_ms:g} ms")

    def _stop_candidate(self, why: str) -> None:
        self._trouble = f"the candidate was stopped: {why}"
        self._add_event(Event("model", self._trouble))

    def _save(self) -> threading.Thread:
        """Write the tally on another thread. A failure loses only the tally, so it is no fault."""

        def write() -> None:
            with suppress(OSError):
                FILE.write(self._path, self._saved)

        if not (self._writer and self._writer.is_alive()):
            self._writer = threading.Thread(target=write, name="writer of the tally", daemon=True)
            self._writer.start()
        return self._writer
