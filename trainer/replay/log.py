"""What replay needs of a log, whether it is a table or a journal."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from edge.journal.records import Actions
from edge.units import Conversion
from firmware_bridge.readings import Quality, Reading, SuspectReading

Notify = Callable[[str], None]
Binding = dict[str, Conversion | None]  # by channel; None where the unit is already right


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
    readings: Sequence[Mapping[str, Reading | SuspectReading]]  # for each config, in its own units
    record: Record | None  # a plain log has none


Log = Iterator[LogRow]


def with_doubted(
    readings: Mapping[str, Reading], doubted: Mapping[str, float], binding: Binding
) -> Mapping[str, Reading | SuspectReading]:
    """Give each bad reading back the number that the gateway recorded beside it."""
    found = {}
    for name, value in doubted.items():
        quality = readings.get(name)
        if isinstance(quality, Quality) and name in binding:
            convert = binding[name]
            found[name] = SuspectReading(quality, convert(value) if convert else value)
    return {**readings, **found} if found else readings
