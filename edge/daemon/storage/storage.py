"""All that the daemon keeps: its state, a spare copy of that, the journal, and the counts of health."""

import time

from edge.config.gateway import Config
from edge.daemon.storage import health_file
from edge.daemon.storage.restore import restore
from edge.daemon.storage.saved_state import AlarmsFile, SavedState, SpareState, boards_of
from edge.daemon.storage.writers import JournalWriter, StateWriter
from edge.journal.batch import JournalBatcher
from edge.monitor.causes import Alert, Cause, Source
from edge.monitor.inputs import Incident, Input, LockTrips
from edge.monitor.memory import HealthMemory, Memory
from edge.monitor.verdict import Verdict
from edge.state import StateFolder


class Storage:
    """Keeps each verdict and the monitor's memory, with no wait for the disk."""

    def __init__(self, config: Config, simulate: bool) -> None:
        """Read what the last run left into `restored`, `were_energised` and `health`."""
        folder = StateFolder(config.state_dir, simulate)
        file = AlarmsFile(folder.alarms)
        self._spare = SpareState(file.path)
        self.restored, self.were_energised = restore(file, self._spare.read(), folder.journal)
        self.health, self.health_problem = health_file.load(folder.health)
        self._state: SavedState | None = None  # the latest of this run
        self._state_writer = StateWriter(file)
        self._journal_writer = JournalWriter(folder.journal, self._state_writer, folder.health)
        self._batcher = JournalBatcher()
        self._start_failed = False
        self.follow(config)

    def follow(self, config: Config) -> None:
        """Take the journal's cap, and the relay boards to save, from this config."""
        self._journal_writer.cap_bytes = int(config.settings.journal_mb * 1e6)
        self._boards = boards_of(config)

    def start(self) -> None:
        """Start the writers. Call it after the first `record`, so that the state is written before the journal."""
        self._state_writer.worker.start()
        self._journal_writer.worker.start()

    def record(self, now: float, verdict: Verdict, memory: Memory, *, flush: bool) -> None:
        """Hand the verdict to the journal's writer, and the memory to the state's writer if it has changed."""
        last = self._state
        state_changed = last is None or memory != last.memory or self._boards != last.boards
        if state_changed:
            self._state = SavedState((last or self.restored).serial + 1, memory, self._boards)
            self._spare.write(self._state)
            self._state_writer.save(self._state)
        events, batch = self._batcher.note(now, verdict, flush=flush)
        self._journal_writer.record(events, batch, state_changed)

    def save_health(self, health: HealthMemory) -> None:
        self._journal_writer.save_health(health)

    def is_start_settled(self) -> bool:
        """Say whether this run has saved its state, or has locked the trips because it cannot."""
        return self._start_failed or self._state_writer.saved_serial > 0

    def troubles(self) -> dict[str, str]:
        """Return why each file cannot be written. The text is empty for a file that can."""
        return {"alarms": self._state_writer.trouble(), "journal": self._journal_writer.trouble()}

    def take_inputs(self) -> list[Input]:
        """Return what the monitor has not yet been told."""
        inputs: list[Input] = []
        if not self.is_start_settled() and self._state_writer.trouble():
            self._start_failed = True
            inputs.append(LockTrips("the daemon could not save its state when it started"))
        while self._journal_writer.incidents:
            kind, reason = self._journal_writer.incidents.popleft()
            inputs.append(Incident(Alert(Cause(Source.GATEWAY, kind), "fault", reason, latching=True)))
        return inputs

    def wait_until_saved(self, timeout_s: float) -> None:
        """Wait until the writers have written all that they were given, or the disk has refused it.

        The deciding loop must never call this.
        """
        deadline = time.monotonic() + timeout_s
        self._state_writer.wait_until_saved(timeout_s)
        self._journal_writer.wait_until_saved(max(0, deadline - time.monotonic()))

    def close(self, timeout_s: float) -> None:
        """Write what waits, and end the writers. Each has `timeout_s` for that."""
        self._state_writer.close(timeout_s)
        self._journal_writer.close(timeout_s)
