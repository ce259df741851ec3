"""Turning stored rows into records. SQLite stores whatever an editor puts in, so each is checked."""

import zlib
from collections.abc import Sequence
from itertools import islice
from typing import Annotated, Any, NamedTuple, TypeVar

import msgspec

from edge.journal import version1
from edge.journal.database import MAX_ROW_BYTES, Corrupt
from edge.journal.records import (
    ExtraReadings,
    S,
    StoredEvent,
    Summary,
    read_summary,
)
from edge.limited import decode_json, refuse_costly_json, size_text
from edge.monitor.events import Details
from edge.monitor.verdict import State
from firmware_bridge.readings import Quality, Reading

MAX_ID = 1 << 62
NO_EXTRAS = ExtraReadings()
CELLS_BEFORE_READINGS = 3
IMPOSSIBLE_ROW = "a row of readings is impossible"
EARLIEST, LATEST = -1e10, 2.5e11  # what a calendar can show
Time = Annotated[float, msgspec.Meta(ge=EARLIEST, le=LATEST)]
Serial = Annotated[int, msgspec.Meta(ge=0, le=MAX_ID)]
Id = Annotated[int, msgspec.Meta(ge=0, lt=MAX_ID)]
Board = Annotated[str, msgspec.Meta(max_length=256)]
T = TypeVar("T")

_decode_lines = msgspec.json.Decoder(list[int | float | str | dict[str, Any] | None]).decode_lines


class Row(NamedTuple):
    """One verdict's readings, as they were stored."""

    time: float
    uptime_s: float
    state: str
    label: str | None
    readings: dict[str, Reading]
    ages_s: dict[str, float]  # of those that came before this verdict, if it is a warning or an alarm
    extras: ExtraReadings


class Columns(NamedTuple):
    """A batch's rows by column, which is much quicker to add up."""

    uptimes_s: Sequence[float]
    states: Sequence[State]
    readings: dict[str, Sequence[Reading]]
    extras: dict[int, ExtraReadings]  # by row, for those that have any


def event_parts(row: tuple[Any, ...]) -> tuple[Any, bytes, str | None]:
    """Return an event's first seven columns, its hash and its data. Version 1 has no data."""
    return row[:7], row[7], row[8] if len(row) > 8 else None


def decode_event(row: tuple[Any, ...]) -> StoredEvent:
    """Return a row of the events table, of either version, as an event."""
    columns, _, data = event_parts(row)
    place = f"event {columns[0]}"
    event = StoredEvent(*checked(columns, tuple[int, Time, float, str, str, str, str], place))
    if data is None:
        event.data = version1.details(event.kind, event.text)
    else:
        event.data = decode_json(checked(data, str, place), Details)
    return event


def decode_rows(packed: object, summary: Summary) -> list[Row]:
    lines = _unpacked(checked(packed, bytes, "a batch"))
    try:
        return [_row(cells, summary) for cells in _decode_lines(lines)]
    except (ValueError, TypeError, OverflowError):
        raise Corrupt(IMPOSSIBLE_ROW) from None


def decode_columns(packed: object, summary: Summary) -> Columns:
    lines = _decode_lines(_unpacked(checked(packed, bytes, "a batch")))
    width = CELLS_BEFORE_READINGS + len(summary.channels)
    try:
        uptimes_s, states, _, *readings = islice(zip(*lines, strict=False), width)
        columns = msgspec.convert(readings, list[list[Reading]])
        extras = {row: line[width + 1] for row, line in enumerate(lines) if len(line) > width + 1}
        return Columns(
            msgspec.convert(uptimes_s, list[float]),
            msgspec.convert(states, list[State]),
            dict(zip(summary.channels, columns, strict=True)),
            msgspec.convert(extras, dict[int, ExtraReadings]),
        )
    except (ValueError, msgspec.ValidationError):
        raise Corrupt(IMPOSSIBLE_ROW) from None


def _unpacked(packed: bytes) -> bytes:
    unpacker = zlib.decompressobj()
    lines = unpacker.decompress(packed, MAX_ROW_BYTES)
    if not unpacker.eof:
        raise Corrupt(
            f"a batch is cut short, or unpacks to more than the limit of {size_text(MAX_ROW_BYTES)}"
        )
    refuse_costly_json(lines)
    return lines


def _row(line: list[Any], summary: Summary) -> Row:
    uptime_s, state, label, *cells = line
    channel_count = len(summary.channels)
    extras = msgspec.convert(cells.pop(), ExtraReadings) if len(cells) > channel_count + 1 else NO_EXTRAS
    ages_s = msgspec.convert(cells.pop(), dict[str, float]) if len(cells) > channel_count else {}
    if dict in map(type, (state, label, *cells)):
        raise ValueError
    values = [Quality(cell) if isinstance(cell, str) else cell for cell in cells]
    readings = dict(zip(summary.channels, values, strict=True))
    time = round(summary.time + uptime_s - summary.uptime_s, 3)
    if not EARLIEST <= time <= LATEST:
        raise ValueError
    return Row(time, uptime_s, state, label, readings, ages_s, extras)


def checked(value: object, kind: type[T], place: str) -> T:
    """Return a stored value as a `kind`, or raise ValidationError with its place."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise msgspec.ValidationError(f"{place} is missing or impossible") from None


def decode_summary(text: object, kind: type[S]) -> S:
    if not isinstance(text, str):
        raise Corrupt("a summary is missing or impossible")
    summary = read_summary(text, kind)
    if not EARLIEST <= summary.time <= LATEST:
        raise Corrupt("the time of a summary is missing or impossible")
    return summary
