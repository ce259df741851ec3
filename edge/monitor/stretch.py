"""A stretch of a log as columns, in which the monitor looks for quiet rows that a replay may pass over.

Row 0 of a stretch is that of the last verdict. A later row is quiet if its verdict would have the same alerts
for the same causes, and would end no timer. Its numbers may differ, and so may a class that raises the same.

Each part of the monitor has a method that says how many rows are quiet for it, counted from row 0. It may
always say fewer. It sees only rows that the parts before it found quiet, and the sensors come first.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.model.card import Floats
from firmware_bridge.readings import Quality, Reading, SuspectReading

Flags = NDArray[np.bool_]
Labels = NDArray[np.object_]  # a class's label, or None, for each row

QUALITIES = tuple(Quality)  # GOOD is 0
NOT_SAMPLED = 255  # the row has no new reading of this channel, so its last one stands, as it would live


class Incoming(NamedTuple):
    """One sensor's raw readings in a stretch."""

    values: Floats  # NaN where there is no number
    qualities: NDArray[np.uint8]  # an index into QUALITIES, or NOT_SAMPLED
    periods_s: Floats | None = None  # as in `Readings`, or zero

    def first(self, rows: int) -> "Incoming":
        periods_s = None if self.periods_s is None else self.periods_s[:rows]
        return Incoming(self.values[:rows], self.qualities[:rows], periods_s)

    def reading(self, row: int) -> Reading | SuspectReading:
        """Return the reading of a row that has one."""
        return reading_of(float(self.values[row]), int(self.qualities[row]))


class Column(NamedTuple):
    """One channel in a stretch, as the checks would see it."""

    numbers: Floats  # its value, or the number in a bad reading, or NaN
    heard_at: Floats
    usable: bool  # its numbers are good values

    def first(self, rows: int) -> "Column":
        return Column(self.numbers[:rows], self.heard_at[:rows], self.usable)


class Stretch(NamedTuple):
    """The channels in each row. Each keeps the quality that it has in row 0, and none is inhibited.

    There is one exception: a derived channel may change between good and not computable, where it is NaN.
    """

    now: Floats
    columns: Mapping[str, Column]
    labels: Labels | None = None  # the model's, unless they are all as in row 0

    @property
    def rows(self) -> int:
        return len(self.now)

    def good(self) -> dict[str, Floats]:
        """Return the values of the channels that can be used."""
        return {name: column.numbers for name, column in self.columns.items() if column.usable}

    def first(self, rows: int) -> "Stretch":
        """Return the stretch, cut to at most so many rows."""
        if rows >= self.rows:
            return self
        columns = {name: column.first(rows) for name, column in self.columns.items()}
        return Stretch(self.now[:rows], columns, None if self.labels is None else self.labels[:rows])

    def rows_before(self, moment: float) -> int:
        return int(np.searchsorted(self.now, moment))


def reading_of(value: float, code: int) -> Reading | SuspectReading:
    """Return the reading that a number and an index into QUALITIES stand for."""
    if not code:
        return value
    return QUALITIES[code] if math.isnan(value) else SuspectReading(QUALITIES[code], value)


def leading(flags: Flags) -> int:
    """Return how many flags are true before the first false one."""
    return len(flags) if flags.all() else int(flags.argmin())


def alike(column: NDArray[Any]) -> int:
    """Return how many rows, from the first on, are equal to the first."""
    return leading(column == column[:1])
