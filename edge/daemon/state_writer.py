"""The one writer of alarms.json. It has a thread of its own, so that no trouble of the journal's can hold it up."""

from edge.daemon.disk_writer import DiskWriter
from edge.daemon.saved_state import AlarmsFile, SavedState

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

    def _round(self) -> bool:
        if (state := self._latest) and state.serial != self.saved_serial:
            parts = len(state.memory.origins) + len(state.memory.trips)
            try:
                self._file.write(state, RESERVE_BYTES + RESERVE_BYTES_EACH * parts)
                self.saved_serial, self.disk_trouble = state.serial, ""
            except OSError as error:
                folder = self._file.path.parent
                self.disk_trouble = f"alarms cannot be saved in {folder} ({error.strerror}); check the disk"
        return False
