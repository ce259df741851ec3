"""The record of the signed models that a gateway has taken, which keeps old ones out.

It is stored twice, since one lost file would otherwise look like a gateway that has taken none.
"""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from edge.errors import UserError
from edge.files import remove_drafts, write_atomically
from edge.limited import KB, BadFile
from edge.state import StateFile, StateFolder
from edge.update_report import UpdateReport

VERSION = 1
MODE = 0o664  # the service must be able to read it, whoever installs a model


class Taken(msgspec.Struct, frozen=True):
    """The contents of updates.json, and of its spare."""

    version: int
    count: int  # of the models taken; the newer copy has the higher
    serials: dict[str, int]  # the last of each public key, in hex
    last: UpdateReport | None
    from_broker: str  # the id of the last that came that way, which the broker may still hold

    def floor(self, trusted: Iterable[bytes]) -> int:
        """Return the serial that a model must be above. A key that is no longer trusted has no say in it."""
        return max((self.serials.get(key.hex(), 0) for key in trusted), default=0)

    def has(self, message_id: str) -> bool:
        """Say whether a message that the broker holds is one that was taken."""
        return message_id == self.from_broker or (self.last is not None and message_id == self.last.id)

    def after(self, key: bytes, serial: int, report: UpdateReport, *, by_broker: bool) -> "Taken":
        """Return the record with one more model."""
        from_broker = report.id if by_broker else self.from_broker
        return Taken(VERSION, self.count + 1, self.serials | {key.hex(): serial}, report, from_broker)


FILE = StateFile(Taken, (VERSION,), 64 * KB)


def load_taken(folder: StateFolder) -> Taken:
    """Return the newer readable copy. Raises UserError if there are copies, and none can be read."""
    copies = []
    problems = []
    for path in _paths(folder):
        try:
            copies.append(FILE.read(path))
        except FileNotFoundError:
            continue
        except BadFile as error:
            problems.append(f"{path}: {error.problem}")
        except OSError as error:
            problems.append(f"{path}: {error.strerror}")
    if problems and not copies:
        raise UserError(
            f"the last serial is not known, so an old model cannot be told from a new one ({problems[0]}); "
            "withdraw any old model from the broker, remove updates.json and updates.spare, and reload"
        )
    return max(copies, key=lambda copy: copy.count, default=Taken(VERSION, 0, {}, None, ""))


def save_taken(folder: StateFolder, taken: Taken) -> None:
    """Write both copies. The caller holds the write lock."""
    for path in _paths(folder):
        remove_drafts(path)
    write_atomically(dict.fromkeys(_paths(folder), msgspec.json.encode(taken)), MODE)


def _paths(folder: StateFolder) -> tuple[Path, Path]:
    return folder.updates, folder.updates_spare
