"""What a user can say about a table where the file itself is ambiguous, and the limits on its size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from edge.quantities import Side

# Of a table that is held whole. Replay holds only a block at a time.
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
    time_format: str | None = None  # as for strptime
    lel: float | None = None  # the %vol that is 100 %LEL in the table
    period: float | None = None  # the seconds between rows
    derived: Path | None = None  # a config whose [derived] channels become columns
    missing: tuple[str, ...] = ()  # cells that mean 'no value'
    good: tuple[str, ...] = ()  # cells of a quality column that mean 'good'
    ignore: tuple[str, ...] = ()
    units: Mapping[str, str] = field(default_factory=dict)  # by column
    columns: Mapping[str, str] = field(default_factory=dict)  # the header that each name stands for


@dataclass(frozen=True)
class Purpose:
    """What a command will do with a table, as far as that changes how it is read."""

    as_log: bool = False  # it follows the readings through time
    training: bool = False  # any column may be an input, so only a plain quality column is taken as one
    names: tuple[str, ...] = ()  # that it will ask for, and so are never a unit, a quality or a tag
    labels: tuple[str, ...] = ()  # a column of these is a label, even if they are Good and Bad


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns."""

    label: str
    levels: tuple[str, ...] = ()  # the labels, from the safest to the most severe
    danger: Mapping[str, Side | Literal["none"]] = field(default_factory=dict)
    categories: tuple[str, ...] = ()
    group: str | None = None  # rows with the same text in this column are held out together
    split: str = "auto"

    def purpose(self) -> Purpose:
        """Return how to read a table whose columns have these roles."""
        group = [self.group] if self.group else []
        return Purpose(training=True, names=(self.label, *self.categories, *group))
