"""Putting rows from several sources in order of time, while holding as few of them as can be."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

import numpy as np

from edge.errors import UserError
from trainer.tables.joining import side_by_side, stacked
from trainer.tables.options import MAX_ROWS
from trainer.tables.table import Table

BLOCK_CELLS = 2_000_000


class TimeOrder:
    """Holds the rows of each source, such as a tag or a file, until no earlier row can come."""

    def __init__(self) -> None:
        self._held: dict[Hashable, list[Table]] = defaultdict(list)

    def __bool__(self) -> bool:
        return bool(self._held)

    def add(self, source: Hashable, table: Table) -> None:
        """Hold rows that have their times."""
        self._held[source].append(table)

    def release(self, before_s: float) -> Iterator[Table]:
        """Yield the rows before this time, side by side and in blocks."""
        ready = []
        for source, parts in list(self._held.items()):
            if min(part.known_times.min() for part in parts) < before_s:
                table = _sorted(stacked(self._held.pop(source)))
                count = int(np.searchsorted(table.known_times, before_s))
                ready.append(_slice(table, 0, count))
                if count < len(table):
                    self.add(source, _slice(table, count, len(table)))
        if sum(len(part) for parts in self._held.values() for part in parts) > MAX_ROWS:
            raise UserError(
                f"over {MAX_ROWS:,} of its rows come before earlier ones; export it in order of time, "
                "or in one file for each week"
            )
        if not ready:
            return
        moments = np.unique(np.concatenate([table.known_times for table in ready]))
        step = 1 + BLOCK_CELLS // (1 + sum(len(table.columns) for table in ready))
        edges = [*moments[::step], np.inf]
        for index in range(len(edges) - 1):
            parts = [_slice(t, *np.searchsorted(t.known_times, edges[index : index + 2])) for t in ready]
            yield side_by_side([part for part in parts if len(part)])


def _slice(table: Table, start: int, stop: int) -> Table:
    return table if stop - start == len(table) else table.take(np.arange(start, stop))


def _sorted(table: Table) -> Table:
    steps_back = np.diff(table.known_times, prepend=-np.inf) < 0
    if not steps_back.any():
        return table
    table.notices.gather(
        "the time steps back in", table.row_numbers[steps_back], ": the rows are sorted by time"
    )
    return table.take(np.argsort(table.known_times, kind="stable"))
