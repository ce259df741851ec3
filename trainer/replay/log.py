"""What replay needs of a log, whether it is a table or a journal."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from edge.journal.records import Actions
from firmware_bridge.readings import Reading

Notify = Callable[[str], None]


class Record(NamedTuple):
    """What a gateway wrote down beside its readings."""

    uptime_s: float
    state: str
    label: str | None
    actions: Actions
    inhibited: frozenset[str]


class LogRow(NamedTuple):
    number: int  # as a spreadsheet shows a table; a journal's count from 1
    time: float
    readings: Sequence[dict[str, Reading]]  # for each config, in its own units
    record: Record | None  # a plain log has none


Log = Iterator[LogRow]
