"""What every format of file gives to the reader."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from edge.model.card import Ints
from trainer.tables.cells import Cells
from trainer.tables.notices import Notices


class Row(NamedTuple):
    """One row of a text file."""

    number: int  # as a spreadsheet shows it
    cells: list[str]


class Rows(NamedTuple):
    """Neighbouring rows of a file, as columns."""

    numbers: Ints
    columns: list[Cells]

    def where(self, kept: np.ndarray) -> "Rows":
        """Return only the rows whose flag is set."""
        start = int(np.argmax(kept)) if len(kept) else 0
        if kept[start:].all():  # which needs no copy
            return Rows(self.numbers[start:], [cells[start:] for cells in self.columns])
        return Rows(self.numbers[kept], [cells.filter(kept) for cells in self.columns])

    def row(self, index: int) -> Row:
        """Return one row of a text file."""
        return Row(int(self.numbers[index]), [cells[index].as_py() or "" for cells in self.columns])


@dataclass(frozen=True)
class Source:
    """A file whose format and layout are known. Its rows can be read any number of times."""

    headers: list[str]  # '' for a column that has none
    # Yields each block, with the share of the file that has been read.
    blocks: Callable[[Notices], Iterator[tuple[Rows, float]]]
    point_by_default: bool = True  # in a workbook, or between commas, 1.234 is not a thousand
    start: str = ""  # the date and time from which its times count, if it says so above the table
    period_s: float | None = None  # between rows, likewise
    shown_units: Mapping[int, set[str]] = field(default_factory=dict)  # by place, in a workbook's formats
