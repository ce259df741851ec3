"""Reads a gateway's journal as a table, with a column for each channel. The daemon may be running."""

from collections import deque
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from edge.errors import UserError
from edge.journal.decoding import Row
from edge.journal.reader import NO_READINGS, open_journal
from edge.journal.records import Summary
from edge.journal.trends import Key
from edge.model.card import Floats
from trainer.replay.journal_log import good_values
from trainer.tables.columns import as_the_user_says
from trainer.tables.notices import Notices
from trainer.tables.options import ReadOptions
from trainer.tables.table import Column, Table

MOST_CELLS = 20_000_000


class Batch(NamedTuple):
    """Some rows of a journal. A reading that is not good is NaN."""

    times: Floats
    readings: dict[Key, Floats]


def journal_table(path: Path, options: ReadOptions, notices: Notices) -> Table:
    """Return the newest rows, with the channels and units that the gateway had last.

    The rows are numbered as a spreadsheet shows them in `edge-console export readings`.
    """
    batches: deque[Batch] = deque()
    held = dropped = 0
    with open_journal(path) as journal:
        for summary, rows in journal.rows():
            batches.append(_batch(summary, rows))
            held += len(rows)
            while held * len(summary.channels) > MOST_CELLS:
                oldest = len(batches.popleft().times)
                held, dropped = held - oldest, dropped + oldest
    if not held:
        raise UserError(NO_READINGS)
    if dropped:
        notices.say(f"only its newest {held:,} rows are used")
    columns = []
    for name, unit in batches[-1].readings:
        parts = [batch.readings.get((name, unit), np.full(len(batch.times), np.nan)) for batch in batches]
        columns.append(Column(name, name, unit, pa.array(np.concatenate(parts), from_pandas=True)))
    times = np.concatenate([batch.times for batch in batches])
    return as_the_user_says(Table(columns, np.arange(held) + dropped + 2, options, notices, times, True))


def _batch(summary: Summary, rows: list[Row]) -> Batch:
    readings = {
        (name, trend.usual_unit()): good_values(rows, name) for name, trend in summary.channels.items()
    }
    return Batch(np.array([row.time for row in rows]), readings)
