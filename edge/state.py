"""The gateway's state folder, and the small JSON files in it. docs/reference/files.md has their layouts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from edge.files import write_atomically
from edge.limited import read_json

T = TypeVar("T")


@dataclass(frozen=True)
class StateFolder:
    """Names every file in the state folder.

    Simulated air must never clear a real alarm or enter the real record, so it has files of its own.
    """

    path: Path
    simulated: bool = False

    @property
    def alarms(self) -> Path:
        return self._real_or_simulated("alarms", "json")

    @property
    def journal(self) -> Path:
        return self._real_or_simulated("journal", "db")

    @property
    def calibration(self) -> Path:
        return self._real_or_simulated("calibration", "json")

    @property
    def bumps(self) -> Path:
        return self._real_or_simulated("bumps", "json")

    @property
    def health(self) -> Path:
        return self._real_or_simulated("health", "json")

    @property
    def mqtt_position(self) -> Path:
        return self._real_or_simulated("mqtt-position", "json")

    @property
    def mqtt_reports_position(self) -> Path:
        return self.mqtt_position.with_stem(f"{self.mqtt_position.stem}-reports")

    @property
    def shadow(self) -> Path:
        return self._real_or_simulated("shadow", "json")

    @property
    def pin(self) -> Path:
        return self.path / "pin.json"

    @property
    def previous_model(self) -> Path:
        return self.path / "previous-model"

    @property
    def outgoing_model(self) -> Path:
        return self.path / "outgoing-model"

    @property
    def candidate_model(self) -> Path:
        return self.path / "candidate-model"

    @property
    def updates(self) -> Path:
        return self.path / "updates.json"

    @property
    def updates_spare(self) -> Path:
        return self.path / "updates.spare"

    @property
    def console_lock(self) -> Path:
        return self.path / "console.lock"

    def _real_or_simulated(self, stem: str, extension: str) -> Path:
        suffix = "-simulated" if self.simulated else ""
        return self.path / f"{stem}{suffix}.{extension}"


@dataclass(frozen=True)
class StateFile(Generic[T]):
    """A kind of JSON file that has a `version`, and is replaced whole when it changes."""

    content: type[T]
    versions: tuple[int, ...]  # that this release can read
    limit_bytes: int
    cure: str = "move it away"  # for a file that cannot be read
    mode: int | None = None

    def read(self, path: Path) -> T:
        """Return what the file holds. Raises BadFile if that is not valid, and lets any OSError through."""
        return read_json(path, self.content, self.limit_bytes, self.versions, self.cure)

    def write(self, path: Path, content: T) -> None:
        """Replace the file, so that a power cut leaves the old one or the new one."""
        write_atomically({path: msgspec.json.encode(content)}, self.mode)
