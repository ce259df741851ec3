"""What a user can say about a table where the file itself is ambiguous, and the limits on its size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from edge.quantities import Side

MAX_BYTES = 1 << 30
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 50_000_000


@dataclass(frozen=True)
class ReadOptions:
    """What the user said about the file. Each None is left for the reader to find out."""

    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # 0 for none
    decimal: str | None = None
    date_order: str | None = None
    derived: Path | None = None  # a config whose [derived] channels become columns
    missing: tuple[str, ...] = ()  # cells that mean 'no value'
    units: Mapping[str, str] = field(default_factory=dict)  # by column


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns."""

    label: str
    levels: tuple[str, ...] = ()  # the labels, from the safest to the most severe
    ignore: tuple[str, ...] = ()
    danger: Mapping[str, Side] = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    group: str | None = None  # rows with the same text in this column are held out together
    split: str = "auto"
