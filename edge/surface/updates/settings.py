"""The [updates] table, and the keys that it names."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from edge.surface.link import LinkSettings
from edge.updates.keys import read_key

MAX_KEYS = 64


class UpdateSettings(LinkSettings):
    """The [updates] table."""

    trust: Annotated[list[str], Meta(min_length=1, max_length=MAX_KEYS)]

    def read_keys(self, folder: Path) -> list[bytes]:
        """Return the trusted public keys, or raise UserError.

        One bad file stops them all. Without its key, the serials taken from it would keep nothing out.
        """
        return [read_key(folder / name, "public") for name in self.trust]
