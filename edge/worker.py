"""A thread that is watched for progress, and whose job starts again if it fails."""

import math
import threading
import time
from collections.abc import Callable

PATIENCE_S = 5.0
RESTART_PAUSE_S = 2.0  # longer than the gap between two verdicts, so that one of them shows the failure


class Worker:
    """Runs a job on a thread until the job returns.

    The job calls `note_progress` at least every `patience_s`, or `note_idle` before a wait that may never end.
    """

    def __init__(self, name: str, job: Callable[[], None], patience_s: float = PATIENCE_S) -> None:
        self.name = name
        self._job = job
        self._patience_s = patience_s
        self._overdue_at = math.inf
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self.note_progress()
        self._thread.start()

    def note_progress(self) -> None:
        """Note that the job has made progress. It has `patience_s` to make more."""
        self._overdue_at = time.monotonic() + self._patience_s

    def note_idle(self) -> None:
        """Expect no progress until the job next notes some."""
        self._overdue_at = math.inf

    def is_running(self) -> bool:
        return self._thread.is_alive()

    def join(self, timeout_s: float) -> None:
        """Wait for the job to end. A worker that never started has nothing to wait for."""
        if self.is_running():
            self._thread.join(timeout_s)

    def trouble(self) -> str:
        """Say why the job is making no progress, or return an empty text if it is."""
        if failure := self._failure:
            return f"the {self.name} failed with {type(failure).__name__}, and is starting again"
        if time.monotonic() > self._overdue_at:
            return f"the {self.name} has made no progress for over {self._patience_s:g} s"
        return ""

    def _run(self) -> None:
        while True:
            try:
                self._job()
            except (Exception, SystemExit) as error:
                self._failure = error
                time.sleep(RESTART_PAUSE_S)
                self.note_progress()
                self._failure = None
            else:
                self.note_idle()
                return
