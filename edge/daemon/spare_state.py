"""The spare copy of the saved state."""

import os
from contextlib import suppress
from pathlib import Path

from edge.config.signature import digest
from edge.daemon.saved_state import MAX_STATE_BYTES, SavedState, decode, encode
from edge.files import write_atomically
from edge.limited import BadFile, read_limited


class SpareState:
    """A copy of the state in memory, under /run. It outlives the daemon when the card has hung or gone read-only.

    There is none unless systemd gives the service a RuntimeDirectory.
    """

    def __init__(self, state_file: Path) -> None:
        folder = os.environ.get("RUNTIME_DIRECTORY", "").partition(":")[0]
        # Only the folder is resolved, so that a link in the file's place does not hide its spare.
        place = Path(os.path.realpath(state_file.parent), state_file.name)
        self._path = Path(folder, f"alarms-{digest(str(place))}.json") if folder else None

    def read(self) -> SavedState | None:
        """Return the state, or None if there is no whole copy."""
        if self._path:
            with suppress(OSError, BadFile):
                return decode(read_limited(self._path, MAX_STATE_BYTES))
        return None

    def write(self, state: SavedState) -> None:
        """Replace the copy, if that is possible. It touches no disk, so the deciding loop may call it."""
        if self._path:
            with suppress(OSError):
                write_atomically({self._path: encode(state)})
