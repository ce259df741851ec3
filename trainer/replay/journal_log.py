"""Reads a gateway's journal as a log to replay. The daemon may be running."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path

import numpy as np

from edge.config.gateway import Config
from edge.durations import duration_text
from edge.errors import UserError, at, choices
from edge.journal.actions import rows_with_actions
from edge.journal.decoding import Row
from edge.journal.reader import NO_READINGS, JournalReader, open_journal
from edge.journal.records import Summary
from edge.model.card import Floats
from edge.monitor.plan.channel import Channel
from edge.units import Conversion, conversion
from firmware_bridge.readings import Quality
from trainer.progress import progress_bar
from trainer.replay.log import QUALITIES, Block, Log, Record, Samples
from trainer.tables.notices import OnNotice

Binding = dict[str, Conversion | None]  # by channel; None where the unit is already right

BLOCK_ROWS = 1024
NONE_INHIBITED = frozenset[str]()


def lone_journal(paths: Sequence[Path]) -> Path | None:
    """Return the journal that the user named, or None for tables. Raises UserError if it came with other files."""
    journal = next((path for path in paths if path.is_file() and _is_journal(path)), None)
    if journal and len(paths) > 1:
        raise UserError(f"{journal} is a gateway's journal; give it alone")
    return journal


def good_values(rows: Sequence[Row], name: str) -> Floats:
    """Return one channel's readings, with NaN for each that is not good."""
    cells = (row.readings.get(name, math.nan) for row in rows)
    return np.array([math.nan if isinstance(cell, Quality) else cell for cell in cells], float)


def _is_journal(path: Path) -> bool:
    """Return whether the file is an SQLite database, or is named like one."""
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0" or path.suffix == ".db"


def journal_log(path: Path, configs: Sequence[Config], notify: OnNotice, progress: bool = False) -> Log:
    """Yield the journal in blocks, with the readings in each config's own units."""
    with open_journal(path) as journal, at(path):
        names = _survey(journal, notify)
        channels = [config.sensed for config in configs]
        for name in chain.from_iterable(channels):
            if name not in names:
                raise UserError(f"it has no channel '{name}'; {choices(name, sorted(names))}")
        count = 0
        for bindings, bound_rows in groupby(_bound_rows(journal, channels, progress), itemgetter(0)):
            while some := list(islice(bound_rows, BLOCK_ROWS)):
                _, rows, records = zip(*some, strict=True)
                numbers = np.arange(len(rows)) + count + 1
                samples = [{name: _samples(rows, name, each[name]) for name in each} for each in bindings]
                yield Block(numbers, np.array([row.time for row in rows]), samples, records)
                count += len(rows)
        if not count:
            raise UserError("it holds no readings to replay; copy it with its -wal file, or raise journal_mb")


def _bound_rows(
    journal: JournalReader, channels: Sequence[dict[str, Channel]], progress: bool
) -> Iterator[tuple[list[Binding], Row, Record]]:
    """Yield each row, with how its channels convert for each config."""
    bound_for = None
    for summary, row, actions in rows_with_actions(journal, _batches(journal, progress)):
        if summary is not bound_for:  # a reload may have changed the channels
            bound_for = summary
            bindings = [_binding(summary, sensed) for sensed in channels]
        inhibited = NONE_INHIBITED
        if Quality in map(type, row.readings.values()):
            inhibited = frozenset(name for name, cell in row.readings.items() if cell is Quality.INHIBITED)
        yield bindings, row, Record(row.uptime_s, row.state, row.label, actions, inhibited)


def _batches(journal: JournalReader, progress: bool) -> Iterator[tuple[Summary, list[Row]]]:
    with progress_bar("reading", len(journal.batch_ids()), "batch", progress) as bar:
        for batch in journal.rows():
            yield batch
            bar.update()


def _samples(rows: Sequence[Row], name: str, convert: Conversion | None) -> Samples:
    """Return one channel's readings. A bad one gets back the number that the gateway recorded beside it."""
    missing = Quality.MISSING
    cells = [row.readings.get(name, missing) for row in rows]
    qualities = np.zeros(len(rows), np.uint8)
    if Quality in map(type, cells):
        for index, cell in enumerate(cells):
            if isinstance(cell, Quality):
                qualities[index] = QUALITIES.index(cell)
                cells[index] = rows[index].extras.doubted.get(name, math.nan)
    values = np.array(cells, np.float64)
    return Samples(convert.array(values) if convert else values, qualities)


def _survey(journal: JournalReader, notify: OnNotice) -> set[str]:
    """Return the names of its channels, and give a notice of how much of it has no rows any more."""
    oldest_with_rows, _ = next(journal.rows(), (None, []))
    names = set[str]()
    thinned_s = 0.0
    is_thinned = oldest_with_rows is None  # the summaries come newest first
    for _, summary in journal.recent_summaries(math.inf):
        if is_thinned:
            thinned_s += summary.seconds
        elif summary == oldest_with_rows:
            is_thinned = True
        names.update(summary.channels)
    if thinned_s:
        notify(f"the oldest {duration_text(thinned_s)} was thinned to trends, and cannot be replayed")
    if dropped_s := journal.chain().dropped_seconds:
        notify(f"an older {duration_text(dropped_s)} was dropped to keep the journal under its cap")
    if not names:
        raise UserError(NO_READINGS)
    return names


def _binding(summary: Summary, sensed: dict[str, Channel]) -> Binding:
    binding: Binding = dict.fromkeys(sensed)
    for name in sensed.keys() & summary.channels.keys():
        unit = summary.channels[name].unit
        channel = sensed[name]
        if unit != channel.unit:
            with suppress(UserError):
                binding[name] = conversion(unit, channel.unit, target_lel=channel.lel)
            if binding[name] is None:
                raise UserError(f"it has {name} in '{unit}', and the config in '{channel.unit}'; fix `unit`")
    return binding
