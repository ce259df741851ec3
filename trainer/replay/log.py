"""The blocks and rows of a log to replay, whether it comes from a table or a journal."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.journal.records import Actions
from edge.model.card import Floats, Ints
from edge.monitor.stretch import NOT_SAMPLED as NOT_SAMPLED
from edge.monitor.stretch import QUALITIES as QUALITIES
from edge.monitor.stretch import reading_of
from firmware_bridge.readings import Reading, SuspectReading


class Record(NamedTuple):
    """What a gateway wrote down beside its readings."""

    uptime_s: float
    state: str
    label: str | None
    actions: Actions
    inhibited: frozenset[str]


class Samples(NamedTuple):
    """One channel's part of a block. A bad quality with a number is a suspect reading."""

    values: Floats  # in the config's unit; NaN where there is no number
    qualities: NDArray[np.uint8]  # an index into QUALITIES, or NOT_SAMPLED

    def readings(self, start: int, stop: int) -> list[Reading | SuspectReading | None]:
        """Return the readings of these rows, with None where there is no new one."""
        values, qualities = self.values[start:stop], self.qualities[start:stop]
        readings: list[Reading | SuspectReading | None] = values.tolist()
        for index in np.flatnonzero(qualities).tolist():
            code = int(qualities[index])
            readings[index] = None if code == NOT_SAMPLED else reading_of(float(values[index]), code)
        return readings


class LogRow(NamedTuple):
    """One row of a log."""

    number: int
    time: float
    readings: Sequence[Mapping[str, Reading | SuspectReading]]  # for each config, in its own units
    record: Record | None


class Block(NamedTuple):
    """One or more neighbouring rows of a log, as columns. No result depends on where the blocks are cut."""

    numbers: Ints  # as a spreadsheet shows a table; a journal's count from 1
    times: Floats
    samples: Sequence[Mapping[str, Samples]]  # for each config, by sensed channel
    records: Sequence[Record] | None  # a plain log has none

    def rows(self, start: int, stop: int) -> Iterator[LogRow]:
        """Yield these rows one by one."""
        readings = zip(*(_row_readings(each, start, stop) for each in self.samples), strict=True)
        records = self.records[start:stop] if self.records else repeat(None)
        return map(
            LogRow, self.numbers[start:stop].tolist(), self.times[start:stop].tolist(), readings, records
        )


Log = Iterator[Block]


def _row_readings(
    samples: Mapping[str, Samples], start: int, stop: int
) -> Iterator[dict[str, Reading | SuspectReading]]:
    columns = [column.readings(start, stop) for column in samples.values()]
    for row in zip(*columns, strict=True):
        yield {name: reading for name, reading in zip(samples, row, strict=True) if reading is not None}
