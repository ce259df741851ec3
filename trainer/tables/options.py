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
    encoding: str | None = None
    sheet: str | None = None
    header_row: int | None = None  # 0 for none
    decimal: str | None = None
    date_order: str | None = None
    derived: Path | None = None  # a config whose [derived] channels become columns
    missing: tuple[str, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns."""

    label: str
    levels: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    danger: Mapping[str, Side] = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    group: str | None = None
    split: str = "auto"
